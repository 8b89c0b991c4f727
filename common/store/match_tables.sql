-- The part of format 2 that lays out a match's actor rows and actions.

-- name: format_2_match_tables
CREATE TABLE match_segments (
    -- A match's rows are those of each of its segments, in order of match_key, up to these frames.
    -- The last is its own, and has no end: 2147483647. Any others are shared with its ancestors.
    match_id TEXT, match_key INTEGER, actors_end INTEGER NOT NULL, actions_end INTEGER NOT NULL,
    PRIMARY KEY (match_id, match_key)
) WITHOUT ROWID;
CREATE INDEX match_segments_by_key ON match_segments (match_key);

CREATE TABLE actor_poses (
    pose_key INTEGER PRIMARY KEY, -- in order of writing, so that pages are full
    actor_id INTEGER,
    style    INTEGER,             -- 0 for the actor's first name, a scale of 1 and no body
    x_cm REAL, y_cm REAL, z_cm REAL,
    rotation_x REAL, rotation_y REAL, rotation_z REAL, rotation_w REAL,
    posture  INTEGER
);

CREATE TABLE actor_velocities (
    -- Only of poses whose velocity is not zero. Both rows then count the steps of the grids in
    -- actor.h: 64 to a unit here, 1024 to a cm and 4194304 to a rotation's 1. SQLite stores a whole
    -- number in as few bytes as it needs, and any other value stays exact.
    moving_pose_key INTEGER PRIMARY KEY,
    vx REAL, vy REAL, vz REAL, angular_x REAL, angular_y REAL, angular_z REAL
);

-- The views `actor_pose_ranges` and `action_rows` give each row_key's match_key: see interleave.h.
CREATE TABLE pose_range_data (
    row_key INTEGER, world_frame INTEGER, first_pose INTEGER, pose_count INTEGER,
    PRIMARY KEY (row_key, world_frame)
) WITHOUT ROWID;

CREATE TABLE actor_names (
    match_key INTEGER, actor_id INTEGER, first_frame INTEGER, name TEXT,
    PRIMARY KEY (match_key, actor_id)
) WITHOUT ROWID;

CREATE TABLE actor_styles (
    match_key INTEGER, style INTEGER, first_frame INTEGER,
    other_name TEXT, -- NULL unless it is not the actor's first
    scale_x REAL, scale_y REAL, scale_z REAL,
    mesh TEXT, size_x_cm REAL, size_y_cm REAL, size_z_cm REAL,
    flags INTEGER, color INTEGER, checker_cm REAL, texture TEXT, texture_cm REAL,
    emissive INTEGER, class TEXT, light_intensity REAL, light_radius_cm REAL, light_angle_deg REAL,
    clip INTEGER, clip_start_frame INTEGER, clip_speed REAL, clip_loops INTEGER, clip_offset_s REAL,
    previous_clip INTEGER, previous_clip_start_frame INTEGER, previous_clip_speed REAL,
    previous_clip_loops INTEGER, previous_clip_offset_s REAL, fade_frames INTEGER,
    PRIMARY KEY (match_key, style)
) WITHOUT ROWID;

CREATE TABLE actor_keyframes (
    -- Runs of the poses that still matter at that frame. One without any has a run of 0.
    match_key INTEGER, world_frame INTEGER, first_pose INTEGER, pose_count INTEGER,
    pose_match_key INTEGER, pose_frame INTEGER,
    PRIMARY KEY (match_key, world_frame, first_pose)
) WITHOUT ROWID;

CREATE TABLE action_data (
    row_key INTEGER, world_frame INTEGER, pawn INTEGER,
    move_right REAL, move_forward REAL, look_yaw REAL, look_pitch REAL,
    jump_pressed INTEGER, fire_pressed INTEGER, seen_world_frame INTEGER, buttons INTEGER,
    PRIMARY KEY (row_key, world_frame, pawn)
) WITHOUT ROWID;

CREATE TABLE pose_spans (
    -- As episode_spans, in world frames.
    match_key INTEGER PRIMARY KEY, end_frame INTEGER NOT NULL,
    interleaved_from INTEGER NOT NULL DEFAULT 2147483647, tick_offset INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE action_spans (
    match_key INTEGER PRIMARY KEY, end_frame INTEGER NOT NULL,
    interleaved_from INTEGER NOT NULL DEFAULT 2147483647, tick_offset INTEGER NOT NULL DEFAULT 0
);

INSERT INTO match_segments
SELECT match_id, row_number() OVER (ORDER BY match_id), 2147483647, 2147483647
FROM (SELECT DISTINCT match_id FROM actor_frames UNION SELECT DISTINCT match_id FROM match_actions);

INSERT INTO action_data
SELECT match_key, world_frame, pawn, move_right, move_forward, look_yaw, look_pitch,
       jump_pressed, fire_pressed, seen_world_frame, 0
FROM match_actions CROSS JOIN match_segments USING (match_id);

INSERT OR IGNORE INTO actor_names
SELECT match_key, actor_id, world_frame, actor
FROM actor_frames CROSS JOIN match_segments USING (match_id) ORDER BY match_id, world_frame;

INSERT INTO pose_range_data
SELECT match_key, world_frame,
       1 + sum(poses) OVER (ORDER BY match_id, world_frame ROWS UNBOUNDED PRECEDING) - poses, poses
FROM (SELECT match_id, world_frame, count(*) AS poses FROM actor_frames GROUP BY 1, 2)
CROSS JOIN match_segments USING (match_id);

INSERT INTO pose_spans (match_key, end_frame)
SELECT row_key, min(max(world_frame) + 1, 33554432) FROM pose_range_data GROUP BY row_key;
INSERT INTO action_spans (match_key, end_frame)
SELECT row_key, min(max(world_frame) + 1, 33554432) FROM action_data GROUP BY row_key;

CREATE VIEW format_1_actors AS
SELECT actor_frames.*, match_key, nullif(actor, name) AS other_name,
       (actor, scale_x, scale_y, scale_z, mesh, size_x_cm, size_y_cm, size_z_cm, flags, color,
        checker_cm, texture, texture_cm) IS NOT (name, 1, 1, 1, '', 0, 0, 0, 0, 0, 0, '', 0)
           AS has_style
FROM actor_frames CROSS JOIN match_segments USING (match_id)
CROSS JOIN actor_names USING (match_key, actor_id);

CREATE INDEX format_1_styles ON actor_styles (
    match_key, other_name, scale_x, scale_y, scale_z, mesh, size_x_cm, size_y_cm, size_z_cm,
    flags, color, checker_cm, texture, texture_cm
);

INSERT INTO actor_styles
SELECT match_key, row_number() OVER (PARTITION BY match_key), min(world_frame), other_name,
       scale_x, scale_y, scale_z, mesh, size_x_cm, size_y_cm, size_z_cm,
       flags, color, checker_cm, texture, texture_cm,
       0, '', 0.0, 0.0, 0.0, 0, 0, 0.0, 0, 0.0, 0, 0, 0.0, 0, 0.0, 0
FROM format_1_actors WHERE has_style
GROUP BY match_key, other_name, scale_x, scale_y, scale_z, mesh, size_x_cm, size_y_cm, size_z_cm,
         flags, color, checker_cm, texture, texture_cm;

INSERT INTO actor_poses
SELECT NULL, actor_id,
       iif(has_style,
           (SELECT style FROM actor_styles INDEXED BY format_1_styles
            WHERE (match_key, other_name, scale_x, scale_y, scale_z, mesh, size_x_cm, size_y_cm,
                   size_z_cm, flags, color, checker_cm, texture, texture_cm)
               IS (old.match_key, old.other_name, old.scale_x, old.scale_y, old.scale_z, old.mesh,
                   old.size_x_cm, old.size_y_cm, old.size_z_cm, old.flags, old.color,
                   old.checker_cm, old.texture, old.texture_cm)),
           0),
       x_cm, y_cm, z_cm, rotation_x, rotation_y, rotation_z, rotation_w, 0
FROM format_1_actors AS old ORDER BY match_id, world_frame, actor_id;

DROP INDEX format_1_styles;
DROP VIEW format_1_actors;
DROP TABLE actor_frames;
DROP TABLE match_actions;

CREATE VIEW actor_frames AS
SELECT match_id, world_frame, ifnull(other_name, name) AS actor,
       iif(moving_pose_key, x_cm / 1024, x_cm) AS x_cm,
       iif(moving_pose_key, y_cm / 1024, y_cm) AS y_cm,
       iif(moving_pose_key, z_cm / 1024, z_cm) AS z_cm,
       iif(moving_pose_key, rotation_x / 4194304, rotation_x) AS rotation_x,
       iif(moving_pose_key, rotation_y / 4194304, rotation_y) AS rotation_y,
       iif(moving_pose_key, rotation_z / 4194304, rotation_z) AS rotation_z,
       iif(moving_pose_key, rotation_w / 4194304, rotation_w) AS rotation_w,
       iif(pose.style, scale_x, 1.0) AS scale_x, iif(pose.style, scale_y, 1.0) AS scale_y,
       iif(pose.style, scale_z, 1.0) AS scale_z, pose.actor_id,
       -- Empty or 0 unless the actor is spawned, restyled or destroyed at this frame.
       iif(pose.style, mesh, '') AS mesh,
       iif(pose.style, size_x_cm, 0.0) AS size_x_cm, iif(pose.style, size_y_cm, 0.0) AS size_y_cm,
       iif(pose.style, size_z_cm, 0.0) AS size_z_cm,
       iif(pose.style, flags, 0) AS flags, iif(pose.style, color, 0) AS color,
       iif(pose.style, checker_cm, 0.0) AS checker_cm,
       iif(pose.style, texture, '') AS texture, iif(pose.style, texture_cm, 0.0) AS texture_cm,
       ifnull(vx / 64, 0.0) AS vx_cm_s,
       ifnull(vy / 64, 0.0) AS vy_cm_s,
       ifnull(vz / 64, 0.0) AS vz_cm_s,
       ifnull(angular_x / 64, 0.0) AS angular_x_deg_s,
       ifnull(angular_y / 64, 0.0) AS angular_y_deg_s,
       ifnull(angular_z / 64, 0.0) AS angular_z_deg_s,
       posture,
       -- As `mesh`.
       ifnull(emissive, 0) AS emissive, ifnull(class, '') AS class,
       ifnull(light_intensity, 0.0) AS light_intensity,
       ifnull(light_radius_cm, 0.0) AS light_radius_cm,
       ifnull(light_angle_deg, 0.0) AS light_angle_deg, ifnull(clip, 0) AS clip,
       ifnull(clip_start_frame, 0) AS clip_start_frame, ifnull(clip_speed, 0.0) AS clip_speed,
       ifnull(clip_loops, 0) AS clip_loops, ifnull(clip_offset_s, 0.0) AS clip_offset_s,
       ifnull(previous_clip, 0) AS previous_clip,
       ifnull(previous_clip_start_frame, 0) AS previous_clip_start_frame,
       ifnull(previous_clip_speed, 0.0) AS previous_clip_speed,
       ifnull(previous_clip_loops, 0) AS previous_clip_loops,
       ifnull(previous_clip_offset_s, 0.0) AS previous_clip_offset_s,
       ifnull(fade_frames, 0) AS fade_frames
FROM match_segments AS segment
-- The + keeps this bound from taking the place of a query's own in the index.
CROSS JOIN actor_pose_ranges AS poses
     ON poses.match_key = segment.match_key AND +world_frame < actors_end
CROSS JOIN actor_poses AS pose ON pose_key >= first_pose AND pose_key < first_pose + pose_count
LEFT JOIN actor_velocities ON moving_pose_key = pose_key
LEFT JOIN actor_names AS names
     ON names.match_key = segment.match_key AND names.actor_id = pose.actor_id
LEFT JOIN actor_styles AS styles
     ON styles.match_key = segment.match_key AND styles.style = pose.style;

CREATE VIEW match_actions AS
SELECT match_id, world_frame, pawn, move_right, move_forward, look_yaw, look_pitch,
       jump_pressed, fire_pressed, seen_world_frame, buttons
FROM match_segments AS segment
CROSS JOIN action_rows ON action_rows.match_key = segment.match_key AND +world_frame < actions_end;
