-- A :parameter and a result column are the field of that name in match_writer.c, or in the row.

-- name: select_own_segment
SELECT match_key,
       (SELECT end_frame FROM pose_spans WHERE match_key = own.match_key)
           AS own_actors_end,
       (SELECT end_frame FROM action_spans WHERE match_key = own.match_key)
           AS own_actions_end,
       (SELECT max(actors_end) FROM match_segments
        WHERE match_id = own.match_id AND match_key < own.match_key) AS shared_actors_end,
       (SELECT max(actions_end) FROM match_segments
        WHERE match_id = own.match_id AND match_key < own.match_key) AS shared_actions_end
FROM match_segments AS own WHERE match_id = :match_id AND actors_end = 2147483647;

-- name: insert_own_segment
INSERT INTO match_segments
SELECT :match_id, ifnull(max(match_key), 0) + 1, 2147483647, 2147483647 FROM match_segments;

-- Makes the parent's rows before those frames the match's too.
-- name: share_segments
INSERT INTO match_segments
SELECT :match_id, match_key, min(actors_end, :shared_actors_end), min(actions_end, :shared_actions_end)
FROM match_segments
WHERE match_id = :parent_match_id
  AND NOT EXISTS (SELECT 1 FROM match_segments
                  WHERE match_id = :parent_match_id AND match_key >= :match_key)
ON CONFLICT DO UPDATE SET actors_end = max(actors_end, excluded.actors_end),
                          actions_end = max(actions_end, excluded.actions_end);

-- name: select_actor_name
SELECT name = :actor FROM actor_names WHERE match_key = $match AND actor_id = :actor_id;

-- name: insert_actor_name
INSERT INTO actor_names VALUES ($match, :actor_id, :world_frame, :actor);

-- name: select_style_is_same
SELECT 1 FROM actor_styles
WHERE match_key = $match AND style = $style AND other_name IS iif($is_renamed, :actor, NULL)
  AND (scale_x, scale_y, scale_z, mesh, size_x_cm, size_y_cm, size_z_cm,
       flags, color, checker_cm, texture, texture_cm,
       emissive, class, light_intensity, light_radius_cm, light_angle_deg, clip, clip_start_frame,
       clip_speed, clip_loops, clip_offset_s, previous_clip, previous_clip_start_frame,
       previous_clip_speed, previous_clip_loops, previous_clip_offset_s, fade_frames) =
      (:scale_x, :scale_y, :scale_z, :mesh, :size_x_cm, :size_y_cm, :size_z_cm,
       :flags, :color, :checker_cm, :texture, :texture_cm,
       :emissive, :class, :light_intensity, :light_radius_cm, :light_angle_deg, :clip,
       :clip_start_frame, :clip_speed, :clip_loops, :clip_offset_s, :previous_clip,
       :previous_clip_start_frame, :previous_clip_speed, :previous_clip_loops,
       :previous_clip_offset_s, :fade_frames);

-- name: select_last_style
SELECT ifnull(max(style), 0) FROM actor_styles WHERE match_key = $match;

-- name: insert_style
INSERT INTO actor_styles VALUES (
    $match, $style, :world_frame, iif($is_renamed, :actor, NULL), :scale_x, :scale_y, :scale_z,
    :mesh, :size_x_cm, :size_y_cm, :size_z_cm, :flags, :color, :checker_cm, :texture, :texture_cm,
    :emissive, :class, :light_intensity, :light_radius_cm, :light_angle_deg, :clip,
    :clip_start_frame, :clip_speed, :clip_loops, :clip_offset_s, :previous_clip,
    :previous_clip_start_frame, :previous_clip_speed, :previous_clip_loops, :previous_clip_offset_s,
    :fade_frames
);

-- name: insert_pose
INSERT INTO actor_poses VALUES (
    NULL, :actor_id, $style, :x_cm, :y_cm, :z_cm, :rotation_x, :rotation_y, :rotation_z, :rotation_w,
    :posture
);

-- Follows its pose. It leaves last_insert_rowid() as it is.
-- name: insert_velocity
INSERT INTO actor_velocities VALUES (
    last_insert_rowid(), :vx_cm_s, :vy_cm_s, :vz_cm_s,
    :angular_x_deg_s, :angular_y_deg_s, :angular_z_deg_s
);

-- Follows the frame's last pose.
-- name: insert_pose_range
INSERT INTO pose_range_data
VALUES ($row_key, :world_frame, last_insert_rowid() + 1 - $count, $count);

-- name: insert_action
INSERT INTO action_data VALUES (
    $row_key, :world_frame, :pawn, :move_right, :move_forward, :look_yaw, :look_pitch,
    :jump_pressed, :fire_pressed, :seen_world_frame, :buttons
);
