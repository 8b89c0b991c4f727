-- Step N takes a store from format version N - 1 to N, and a new store runs them all. A released
-- step never changes: add the next one here and in schema.c.

-- name: format_1
CREATE TABLE scenes (
    scene_hash TEXT NOT NULL PRIMARY KEY, -- SHA-256 of data
    data       BLOB NOT NULL              -- MessagePack, as sent to clients
);

CREATE TABLE assets (
    asset_id TEXT NOT NULL PRIMARY KEY, -- SHA-256 of data
    kind     TEXT NOT NULL,             -- script, mesh, texture
    data     BLOB NOT NULL
);

CREATE TABLE episodes (
    episode_id        TEXT NOT NULL UNIQUE,
    mode              TEXT NOT NULL,    -- human, bot, input-replay
    client_name       TEXT NOT NULL,
    tag               TEXT NOT NULL,
    settings          TEXT NOT NULL,    -- JSON
    scenario          TEXT NOT NULL,
    params            TEXT NOT NULL,    -- JSON
    seed              INTEGER NOT NULL,
    course_hash       TEXT NOT NULL,
    match_id          TEXT NOT NULL,
    first_world_frame INTEGER NOT NULL,
    match_name        TEXT NOT NULL,
    team              INTEGER NOT NULL DEFAULT 0,
    parent_episode_id TEXT,
    branch_frame      INTEGER NOT NULL, -- the frames before it are copies
    pace              TEXT NOT NULL,    -- lockstep, realtime
    status            TEXT NOT NULL,    -- recording, complete, incomplete
    end_reason        TEXT,
    frame_count       INTEGER NOT NULL DEFAULT 0,
    filled_frames     INTEGER NOT NULL DEFAULT 0,
    capture_frames    INTEGER NOT NULL DEFAULT 0,
    capture_dropped   INTEGER NOT NULL DEFAULT 0,
    shots_fired       INTEGER NOT NULL DEFAULT 0,
    shots_hit         INTEGER NOT NULL DEFAULT 0,
    script_errors     INTEGER NOT NULL DEFAULT 0,
    total_reward      REAL DEFAULT 0,
    image_bytes       INTEGER NOT NULL DEFAULT 0,
    started_utc       TEXT NOT NULL,
    engine_version    TEXT NOT NULL,
    sim_version       INTEGER NOT NULL, -- 0 if another engine recorded it
    render_version    INTEGER NOT NULL,
    git_revision      TEXT NOT NULL,
    scene_hash        TEXT NOT NULL,
    pawn              INTEGER NOT NULL, -- its index in the match
    -- The images, all 0 if there are none.
    image_width INTEGER NOT NULL, image_height INTEGER NOT NULL, capture_every INTEGER NOT NULL,
    fx REAL NOT NULL, fy REAL NOT NULL, cx REAL NOT NULL, cy REAL NOT NULL,
    -- The state after the warm-up step, before frame 0.
    start_x_cm REAL NOT NULL, start_y_cm REAL NOT NULL, start_z_cm REAL NOT NULL,
    start_pitch_deg REAL NOT NULL, start_yaw_deg REAL NOT NULL,
    start_vx_cm_s REAL NOT NULL, start_vy_cm_s REAL NOT NULL, start_vz_cm_s REAL NOT NULL,
    start_grounded INTEGER NOT NULL,
    -- Its place in a study: NULL and 0 outside one.
    study TEXT, study_round INTEGER NOT NULL DEFAULT 0, practice INTEGER NOT NULL DEFAULT 0,
    attempt INTEGER NOT NULL DEFAULT 0, counted INTEGER NOT NULL DEFAULT 0,
    episode_key       INTEGER PRIMARY KEY -- what the *_rows tables refer to
);
CREATE INDEX episodes_by_scene ON episodes (scene_hash);
CREATE INDEX episodes_by_match ON episodes (match_id);
CREATE INDEX episodes_by_start ON episodes (started_utc, seed);
CREATE INDEX episodes_by_seed ON episodes (seed);
CREATE INDEX episodes_by_parent ON episodes (parent_episode_id) WHERE parent_episode_id NOT NULL;
CREATE INDEX episodes_recording ON episodes (status) WHERE status = 'recording';

CREATE TABLE frame_rows (
    episode_key INTEGER, sim_frame INTEGER,
    move_right REAL, move_forward REAL, look_yaw REAL, look_pitch REAL,
    jump_pressed INTEGER, fire_pressed INTEGER, filled INTEGER,
    x_cm REAL, y_cm REAL, z_cm REAL, pitch_deg REAL, yaw_deg REAL,
    vx_cm_s REAL, vy_cm_s REAL, vz_cm_s REAL,
    goal_forward_cm REAL, goal_right_cm REAL, goal_up_cm REAL,
    collision INTEGER, reward REAL, frame_time_ms REAL, state_hash INTEGER, grounded INTEGER,
    roll_deg REAL, seen_world_frame INTEGER, rewind_frames INTEGER, health INTEGER,
    PRIMARY KEY (episode_key, sim_frame)
) WITHOUT ROWID;

CREATE TABLE event_rows (
    episode_key INTEGER, sim_frame INTEGER, sequence INTEGER,
    event TEXT, shot_id INTEGER, target_id TEXT, data TEXT,
    victim INTEGER, -- a pawn plus 1, or 0
    PRIMARY KEY (episode_key, sim_frame, sequence)
) WITHOUT ROWID;

CREATE TABLE capture_rows (
    episode_key INTEGER, sim_frame INTEGER,
    dropped INTEGER, pixel_hash INTEGER, image_bytes INTEGER,
    PRIMARY KEY (episode_key, sim_frame)
) WITHOUT ROWID;

CREATE TABLE actor_frames (
    match_id TEXT, world_frame INTEGER, actor TEXT,
    x_cm REAL, y_cm REAL, z_cm REAL,
    rotation_x REAL, rotation_y REAL, rotation_z REAL, rotation_w REAL,
    scale_x REAL, scale_y REAL, scale_z REAL,
    actor_id INTEGER, -- its index in the scene
    -- Empty or 0 unless the actor is spawned, restyled or destroyed at this frame.
    mesh TEXT, size_x_cm REAL, size_y_cm REAL, size_z_cm REAL,
    flags INTEGER, color INTEGER, checker_cm REAL, texture TEXT, texture_cm REAL,
    PRIMARY KEY (match_id, world_frame, actor_id)
) WITHOUT ROWID;

CREATE TABLE influences (
    match_id TEXT, sequence INTEGER, world_frame INTEGER,
    kind TEXT, -- file, reload, halt, join, enter, leave
    path TEXT, asset_kind TEXT, mesh_options INTEGER, asset_id TEXT, error TEXT,
    pawn INTEGER,
    PRIMARY KEY (match_id, sequence)
) WITHOUT ROWID;
CREATE INDEX influences_by_asset ON influences (asset_id);

CREATE TABLE match_actions (
    match_id TEXT, world_frame INTEGER, pawn INTEGER,
    move_right REAL, move_forward REAL, look_yaw REAL, look_pitch REAL,
    jump_pressed INTEGER, fire_pressed INTEGER, seen_world_frame INTEGER,
    PRIMARY KEY (match_id, world_frame, pawn)
) WITHOUT ROWID;

CREATE TABLE studies (
    study          TEXT NOT NULL PRIMARY KEY,
    created_utc    TEXT NOT NULL,
    scenario       TEXT NOT NULL,
    scenario_path  TEXT NOT NULL,    -- among its files
    params         TEXT NOT NULL,    -- JSON
    practice_seeds TEXT NOT NULL,    -- JSON
    seeds          TEXT NOT NULL,    -- JSON
    shuffled       INTEGER NOT NULL,
    retries        INTEGER NOT NULL,
    instructions   TEXT NOT NULL,
    consent_text   TEXT NOT NULL,
    tag            TEXT NOT NULL,
    image_width INTEGER NOT NULL, image_height INTEGER NOT NULL, capture_every INTEGER NOT NULL,
    sim_version    INTEGER NOT NULL
);

CREATE TABLE study_files (
    study TEXT, path TEXT, asset_kind TEXT, mesh_options INTEGER, data BLOB NOT NULL,
    PRIMARY KEY (study, path, asset_kind, mesh_options)
);

CREATE TABLE participants (
    participant     TEXT NOT NULL PRIMARY KEY, -- a pseudonym: their episodes' client_name
    study           TEXT NOT NULL,
    seeds           TEXT NOT NULL,             -- JSON, in their order
    completion_code TEXT NOT NULL,
    invited_utc     TEXT NOT NULL,
    consent         TEXT,                      -- given, declined
    consent_utc     TEXT,
    withdrawn_utc   TEXT,
    rounds_done     INTEGER NOT NULL DEFAULT 0, -- with the practice rounds
    attempts        INTEGER NOT NULL DEFAULT 0, -- at the next round
    retries_used    INTEGER NOT NULL DEFAULT 0  -- likewise
);

CREATE VIEW frames AS
SELECT episode_id, sim_frame,
       move_right, move_forward, look_yaw, look_pitch, jump_pressed, fire_pressed,
       CASE WHEN filled THEN 'filled' ELSE 'client' END AS input_source,
       x_cm, y_cm, z_cm, pitch_deg, yaw_deg, vx_cm_s, vy_cm_s, vz_cm_s,
       goal_forward_cm, goal_right_cm, goal_up_cm, collision,
       CASE WHEN sim_version THEN reward END AS reward, frame_time_ms,
       CASE WHEN sim_version THEN printf('%016x', state_hash) END AS state_hash,
       CASE WHEN sim_version THEN grounded END AS grounded, roll_deg,
       CASE WHEN sim_version THEN seen_world_frame END AS seen_world_frame,
       rewind_frames, health, first_world_frame + sim_frame AS world_frame,
       sim_frame < branch_frame AS copied
FROM episodes JOIN frame_rows USING (episode_key);

CREATE VIEW events AS
SELECT episode_id, sim_frame, sequence, event, shot_id, target_id, data,
       CASE WHEN victim THEN (SELECT other.episode_id FROM episodes AS other
                              WHERE other.match_id = episodes.match_id AND other.pawn = victim - 1) END
           AS victim_episode_id
FROM episodes JOIN event_rows USING (episode_key);

CREATE VIEW captures AS
SELECT episode_id, sim_frame, dropped,
       CASE WHEN NOT dropped THEN printf('episodes/%s/rgb/%06d.png', episode_id, sim_frame) END
           AS rgb_path,
       CASE WHEN NOT dropped THEN printf('episodes/%s/depth/%06d.png', episode_id, sim_frame) END
           AS depth_path,
       CASE WHEN sim_version AND NOT dropped THEN printf('%016x', pixel_hash) END AS pixel_hash
FROM episodes JOIN capture_rows USING (episode_key);

-- It goes on in match_tables.sql.
-- name: format_2
ALTER TABLE episodes ADD cuts_recorded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD lua_version TEXT;
ALTER TABLE episodes ADD success INTEGER NOT NULL DEFAULT 0;
UPDATE episodes SET success = 1 WHERE end_reason = 'goal';
-- JSON. Format 1 had no buttons, and all its intrinsics are those of 90 degrees.
ALTER TABLE episodes ADD spec TEXT NOT NULL DEFAULT '{"buttons":[],"fov_deg":90.0}';
-- The daemon fills these in from the scenes: see layout_upgrade.h.
ALTER TABLE episodes ADD layout_hash TEXT NOT NULL DEFAULT '';
ALTER TABLE episodes ADD layout_seed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX episodes_without_layout ON episodes (layout_hash) WHERE layout_hash = '';

ALTER TABLE studies ADD fov_deg REAL NOT NULL DEFAULT 90.0;
ALTER TABLE studies ADD render_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE studies ADD decline_text TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD completion_url TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD platform_id_key TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD time_limit_s INTEGER NOT NULL DEFAULT 0; -- 0 for none

-- They identify people, so no other table holds them.
CREATE TABLE platform_ids (participant TEXT NOT NULL PRIMARY KEY, platform_id TEXT NOT NULL);

ALTER TABLE frame_rows ADD cut INTEGER DEFAULT 0;
ALTER TABLE frame_rows ADD steered INTEGER DEFAULT 0;
-- All 0 unless the frame is steered.
ALTER TABLE frame_rows ADD applied_move_right REAL DEFAULT 0.0;
ALTER TABLE frame_rows ADD applied_move_forward REAL DEFAULT 0.0;
ALTER TABLE frame_rows ADD applied_look_yaw REAL DEFAULT 0.0;
ALTER TABLE frame_rows ADD applied_look_pitch REAL DEFAULT 0.0;
ALTER TABLE frame_rows ADD applied_jump INTEGER DEFAULT 0;
-- Bit i is button i of the episode's spec.
ALTER TABLE frame_rows ADD buttons INTEGER DEFAULT 0;

-- What ties replays and branches to a participant, once episodes between them have been deleted.
CREATE TABLE deleted_episodes (
    episode_key INTEGER PRIMARY KEY, -- no later episode gets it
    episode_id TEXT, parent_episode_id TEXT, client_name TEXT, mode TEXT, scenario TEXT,
    seed INTEGER, branch_frame INTEGER,
    fingerprint TEXT -- NULL while its frames are left over
);
CREATE INDEX deleted_episodes_by_id ON deleted_episodes (episode_id);
CREATE INDEX deleted_episodes_due ON deleted_episodes (fingerprint) WHERE fingerprint IS NULL;

-- A trigger, so that it also sees what other programs delete.
CREATE TRIGGER keep_lineage AFTER DELETE ON episodes
WHEN (old.study NOT NULL OR old.parent_episode_id NOT NULL OR old.mode = 'input-replay')
 AND EXISTS (SELECT 1 FROM participants)
BEGIN
    INSERT OR REPLACE INTO deleted_episodes
    VALUES (old.episode_key, old.episode_id, old.parent_episode_id, old.client_name, old.mode,
            old.scenario, old.seed, old.branch_frame, NULL);
END;

-- The SHA-256 of each erased episode's id, and its fingerprint. Nothing says whose they were.
CREATE TABLE withdrawn_digests (digest TEXT NOT NULL PRIMARY KEY) WITHOUT ROWID;

-- Format 1 kept nothing of a deleted episode. These are the rounds that had lost an attempt by this
-- migration, with the times between which it began, written as in an id.
CREATE TABLE untraced_rounds (
    participant TEXT, scenario TEXT, seed INTEGER, from_stamp TEXT, until_stamp TEXT
);
WITH rounds AS (
    SELECT participants.*, scenario, value AS seed, key AS position, 1 AS is_practice
    FROM participants JOIN studies USING (study), json_each(practice_seeds)
    UNION ALL
    SELECT participants.*, scenario, value, json_array_length(practice_seeds) + key, 0
    FROM participants JOIN studies USING (study), json_each(participants.seeds)
), stored AS (
    SELECT client_name AS participant, seed, practice AS is_practice, count(*) AS kept,
           max(attempt) AS last_attempt, max(counted) AS has_counted
    FROM episodes WHERE study NOT NULL GROUP BY 1, 2, 3
)
INSERT INTO untraced_rounds
SELECT participant, scenario, seed,
       replace(strftime('%Y%m%dT%H%M%fZ', consent_utc), '.', ''),
       replace(strftime('%Y%m%dT%H%M%fZ', ifnull(withdrawn_utc, 'now')), '.', '')
FROM rounds LEFT JOIN stored USING (participant, seed, is_practice)
WHERE CASE WHEN position < rounds_done
           THEN kept IS NULL OR kept < last_attempt OR NOT (is_practice OR has_counted)
           ELSE position = rounds_done AND ifnull(kept, 0) < attempts END;

-- `frame_rows` and `event_rows` become views: see interleave.h.
DROP VIEW frames;
DROP VIEW events;
ALTER TABLE frame_rows RENAME TO frame_data;
ALTER TABLE frame_data RENAME episode_key TO row_key;
ALTER TABLE event_rows RENAME TO event_data;
ALTER TABLE event_data RENAME episode_key TO row_key;

CREATE TABLE episode_spans (
    episode_key      INTEGER PRIMARY KEY, -- the low 32 bits of its rows' row_key
    end_frame        INTEGER NOT NULL,    -- beyond its last row
    interleaved_from INTEGER NOT NULL DEFAULT 2147483647, -- the high bits are 0 before this frame
    tick_offset      INTEGER NOT NULL DEFAULT 0           -- and then (frame + tick_offset) / 15
);
-- 0, 1, 2 and so on, as far as any span reaches. Empty until some rows are interleaved.
CREATE TABLE frame_numbers (frame INTEGER PRIMARY KEY);

CREATE VIEW interleaved_keys AS
SELECT episode_key, frame, end_frame, ((frame + tick_offset) / 15 << 32) + episode_key AS row_key
FROM episode_spans JOIN frame_numbers ON frame >= interleaved_from AND frame < end_frame;

-- Which episodes use a scene: the one that brought it, and those that came later. An index of all
-- episodes by the hash would have a page rewritten for each.
DROP INDEX episodes_by_scene;
ALTER TABLE scenes ADD first_episode_key INTEGER;
CREATE TABLE scene_reuses (
    scene_hash TEXT, episode_key INTEGER, PRIMARY KEY (scene_hash, episode_key)
) WITHOUT ROWID;
INSERT INTO scene_reuses SELECT scene_hash, episode_key FROM episodes WHERE scene_hash != '';

-- Episodes whose own row is gone, while the rest is being deleted: see deletion.h.
CREATE TABLE pending_deletions (episode_key INTEGER PRIMARY KEY, match_id TEXT NOT NULL);
-- An episode whose own row is still to come: see import_parts.h.
CREATE TABLE unfinished_imports (episode_key INTEGER PRIMARY KEY, match_id TEXT NOT NULL);

-- Also for the rows whose episode another program has deleted.
WITH RECURSIVE with_frames (key) AS (
    SELECT min(row_key) FROM frame_data
    UNION ALL
    SELECT (SELECT min(row_key) FROM frame_data WHERE row_key > key) FROM with_frames
    WHERE key NOT NULL
), keys AS (
    SELECT key FROM with_frames WHERE key NOT NULL
    UNION SELECT row_key FROM event_data
    UNION SELECT episode_key FROM episodes
)
INSERT INTO episode_spans (episode_key, end_frame)
SELECT key, 1 + min(432000, -- the longest episode of format 1
                    max(ifnull((SELECT max(sim_frame) FROM frame_data WHERE row_key = key), 0),
                        ifnull((SELECT max(sim_frame) FROM event_data WHERE row_key = key), 0)))
FROM keys;

CREATE TABLE shared_frames (
    -- A branch has the frames and events of each of these ancestors up to that frame, and its own.
    episode_key INTEGER, owner_key INTEGER, end_frame INTEGER NOT NULL,
    PRIMARY KEY (episode_key, owner_key)
) WITHOUT ROWID;
CREATE INDEX shared_frames_by_owner ON shared_frames (owner_key);

-- All of an episode's rows, until the store has a branch: see shared_frames.sql.
CREATE VIEW whole_frames AS SELECT episode_key AS whole_key, * FROM frame_rows;
CREATE VIEW whole_events AS SELECT episode_key AS whole_key, * FROM event_rows;

CREATE VIEW events AS
SELECT episode_id, sim_frame, sequence, event, shot_id, target_id, data,
       CASE WHEN victim THEN (SELECT other.episode_id FROM episodes AS other
                              WHERE other.match_id = episodes.match_id AND other.pawn = victim - 1) END
           AS victim_episode_id
FROM episodes JOIN whole_events ON whole_key = episodes.episode_key
WHERE event IS NOT '';

-- The other rows of that table, without the repeats: see task_rows.h.
CREATE VIEW task_changes AS
WITH stored AS (
    SELECT episode_id, frame_count, replace(target_id, 'start.', '') AS name,
           iif(target_id GLOB 'start.*', -1, sim_frame) AS sim_frame, data AS value
    FROM episodes JOIN whole_events ON whole_key = episodes.episode_key
    WHERE event = '' AND target_id NOT IN ('start.health', 'start.world.snapshot')
), compared AS (
    SELECT *, lag(value) OVER (PARTITION BY episode_id, name ORDER BY sim_frame) AS previous
    FROM stored
)
SELECT episode_id, name, sim_frame,
       lead(sim_frame, 1, frame_count) OVER (PARTITION BY episode_id, name ORDER BY sim_frame)
           AS end_frame,
       value
FROM compared WHERE value IS NOT previous;

CREATE VIEW observations AS SELECT * FROM task_changes WHERE name != 'instruction';
CREATE VIEW instructions AS
SELECT episode_id, sim_frame, end_frame, value AS instruction FROM task_changes
WHERE name = 'instruction' AND value != '';

-- A reader changes no store. It hides each table that format 2 alters behind a temporary view
-- with the added columns.
-- name: read_format_1
CREATE TEMP VIEW episodes AS
SELECT *, 0 AS cuts_recorded, NULL AS lua_version, '{"buttons":[],"fov_deg":90.0}' AS spec,
       '' AS layout_hash, seed AS layout_seed, end_reason IS 'goal' AS success
FROM main.episodes;

CREATE TEMP VIEW frame_rows AS
SELECT *, 0 AS cut, 0 AS steered, 0.0 AS applied_move_right, 0.0 AS applied_move_forward,
       0.0 AS applied_look_yaw, 0.0 AS applied_look_pitch, 0 AS applied_jump, 0 AS buttons
FROM main.frame_rows;

CREATE TEMP VIEW frame_data AS SELECT episode_key AS row_key, sim_frame FROM main.frame_rows;
CREATE TEMP VIEW event_data AS SELECT episode_key AS row_key, sim_frame FROM main.event_rows;
CREATE TEMP VIEW whole_frames AS SELECT episode_key AS whole_key, * FROM temp.frame_rows;
CREATE TEMP VIEW whole_events AS SELECT episode_key AS whole_key, * FROM main.event_rows;
CREATE TEMP VIEW shared_frames AS SELECT 0 AS episode_key, 0 AS owner_key, 0 AS end_frame WHERE 0;
CREATE TEMP VIEW interleaved_keys AS SELECT 0 AS episode_key, 0 AS row_key WHERE 0;
CREATE TEMP VIEW observations AS
SELECT '' AS episode_id, '' AS name, 0 AS sim_frame, 0 AS end_frame, '' AS value WHERE 0;
CREATE TEMP VIEW instructions AS
SELECT '' AS episode_id, 0 AS sim_frame, 0 AS end_frame, '' AS instruction WHERE 0;
CREATE TEMP VIEW unfinished_imports AS SELECT 0 AS episode_key WHERE 0;
CREATE TEMP VIEW studies AS
SELECT *, 90.0 AS fov_deg, 1 AS render_version, '' AS decline_text, '' AS completion_url,
       '' AS platform_id_key, 0 AS time_limit_s
FROM main.studies;
CREATE TEMP VIEW platform_ids AS SELECT '' AS participant, '' AS platform_id WHERE 0;

CREATE TEMP VIEW actor_frames AS
SELECT *, 0.0 AS vx_cm_s, 0.0 AS vy_cm_s, 0.0 AS vz_cm_s,
       0.0 AS angular_x_deg_s, 0.0 AS angular_y_deg_s, 0.0 AS angular_z_deg_s, 0 AS posture,
       0 AS emissive, '' AS class, 0.0 AS light_intensity, 0.0 AS light_radius_cm,
       0.0 AS light_angle_deg, 0 AS clip, 0 AS clip_start_frame, 0.0 AS clip_speed, 0 AS clip_loops,
       0.0 AS clip_offset_s, 0 AS previous_clip, 0 AS previous_clip_start_frame,
       0.0 AS previous_clip_speed, 0 AS previous_clip_loops, 0.0 AS previous_clip_offset_s,
       0 AS fade_frames
FROM main.actor_frames;
CREATE TEMP VIEW match_actions AS SELECT *, 0 AS buttons FROM main.match_actions;
CREATE TEMP VIEW match_segments AS SELECT match_id FROM main.actor_frames;

-- The view `frames`, for both of the above. schema.c puts the plain columns of FRAME_FIELDS that
-- are not listed here between its two parts.
-- name: frames_view_columns
SELECT episode_id, sim_frame,
       move_right, move_forward, look_yaw, look_pitch, jump_pressed, fire_pressed,
       CASE WHEN filled THEN 'filled' ELSE 'client' END AS input_source,
       x_cm, y_cm, z_cm, pitch_deg, yaw_deg, vx_cm_s, vy_cm_s, vz_cm_s,
       goal_forward_cm, goal_right_cm, goal_up_cm, collision,
       CASE WHEN sim_version THEN reward END AS reward, frame_time_ms,
       CASE WHEN sim_version THEN printf('%016x', state_hash) END AS state_hash,
       CASE WHEN sim_version THEN grounded END AS grounded, roll_deg,
       CASE WHEN sim_version THEN seen_world_frame END AS seen_world_frame,
       rewind_frames, health, first_world_frame + sim_frame AS world_frame,
       sim_frame < branch_frame AS copied,
       CASE WHEN cuts_recorded THEN cut END AS cut,
       CASE WHEN cuts_recorded THEN steered END AS steered,
       CASE WHEN cuts_recorded THEN iif(steered, applied_move_right, move_right) END
           AS applied_move_right,
       CASE WHEN cuts_recorded THEN iif(steered, applied_move_forward, move_forward) END
           AS applied_move_forward,
       CASE WHEN cuts_recorded THEN iif(steered, applied_look_yaw, look_yaw) END
           AS applied_look_yaw,
       CASE WHEN cuts_recorded THEN iif(steered, applied_look_pitch, look_pitch) END
           AS applied_look_pitch,
       CASE WHEN cuts_recorded THEN iif(steered, applied_jump, jump_pressed) END AS applied_jump,
       buttons

-- name: frames_view_tables
FROM episodes JOIN whole_frames AS frame_rows ON whole_key = episodes.episode_key
