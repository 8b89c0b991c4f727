-- A :parameter and a result column are the field of that name in the row's struct (rows.c).
-- A $parameter is bound by the caller.

-- name: identify
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects
FROM pragma_application_id, pragma_user_version;

-- name: find_damage
SELECT quick_check FROM pragma_quick_check WHERE quick_check != 'ok' LIMIT 1;

-- name: configure_writer
PRAGMA synchronous = FULL;             -- anything less can lose a commit to a power cut
PRAGMA wal_autocheckpoint = 4000;
PRAGMA journal_size_limit = 33554432;  -- shrink the log again after a long reader let it grow
PRAGMA secure_delete = FAST;           -- free pages are cut off, so clearing them is wasted
PRAGMA cache_size = -16384;

-- name: select_database_bytes
SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size;

-- name: select_unshrinkable_bytes
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum
WHERE auto_vacuum = 0;

-- name: insert_scene
INSERT OR IGNORE INTO scenes SELECT :scene_hash, $data, $episode WHERE :scene_hash != '';

-- name: insert_scene_reuse
INSERT OR IGNORE INTO scene_reuses SELECT :scene_hash, $episode WHERE :scene_hash != '';

-- name: insert_asset
INSERT INTO assets SELECT $id, $kind, $data WHERE NOT EXISTS (SELECT 1 FROM assets WHERE asset_id = $id);

-- The key is above any that is in use. SQLite's own choice could be that of a row which another
-- program has deleted, and whose frames are still there.
-- name: select_next_episode_key
SELECT 1 + max(ifnull((SELECT max(episode_key) FROM episodes), 0),
               ifnull((SELECT max(episode_key) FROM deleted_episodes), 0),
               ifnull((SELECT max(episode_key) FROM pending_deletions), 0),
               ifnull((SELECT max(episode_key) FROM unfinished_imports), 0),
               ifnull((SELECT max(episode_key) FROM episode_spans), 0),
               ifnull((SELECT max(episode_key) FROM capture_rows), 0)) AS episode_key;

-- name: insert_episode
INSERT INTO episodes (
    episode_key,
    episode_id, mode, client_name, tag, settings, scenario, params, seed, course_hash, match_id,
    first_world_frame, parent_episode_id, pace, status, started_utc, sim_version, render_version,
    engine_version, git_revision, match_name, branch_frame, layout_hash, layout_seed,
    scene_hash, pawn, image_width, image_height, capture_every, fx, fy, cx, cy,
    start_x_cm, start_y_cm, start_z_cm, start_pitch_deg, start_yaw_deg,
    start_vx_cm_s, start_vy_cm_s, start_vz_cm_s, start_grounded,
    study, study_round, practice, attempt, cuts_recorded, lua_version, spec,
    success,
    end_reason, frame_count, filled_frames, capture_frames, capture_dropped, shots_fired, shots_hit,
    script_errors, team, counted, total_reward, image_bytes
) VALUES (
    $episode,
    :episode_id, :mode, :client_name, :tag, :settings, :scenario, :params, :seed, :course_hash,
    :match_id, :first_world_frame, nullif(:parent_episode_id, ''), :pace, :status, :started_utc,
    :sim_version, :render_version, :engine_version, :git_revision, :match_name, :branch_frame,
    :layout_hash, :layout_seed,
    :scene_hash, :pawn, :image_width, :image_height, :capture_every, :fx, :fy, :cx, :cy,
    :start_x_cm, :start_y_cm, :start_z_cm, :start_pitch_deg, :start_yaw_deg,
    :start_vx_cm_s, :start_vy_cm_s, :start_vz_cm_s, :start_grounded,
    nullif(:study, ''), :study_round, :practice, :attempt, :cuts_recorded,
    nullif(:lua_version, ''), :spec,
    :success,
    nullif(:end_reason, ''), :frame_count, :filled_frames, :capture_frames, :capture_dropped,
    :shots_fired, :shots_hit, :script_errors, :team, :counted AND :status = 'complete',
    CASE WHEN :sim_version THEN :total_reward END, :image_bytes
);

-- name: update_episode
UPDATE episodes
SET status = :status, end_reason = nullif(:end_reason, ''), frame_count = :frame_count,
    filled_frames = :filled_frames, capture_frames = :capture_frames,
    capture_dropped = :capture_dropped, shots_fired = :shots_fired, shots_hit = :shots_hit,
    script_errors = :script_errors, team = :team, settings = :settings,
    success = :success, counted = :counted AND :status = 'complete',
    total_reward = CASE WHEN sim_version THEN :total_reward END, image_bytes = :image_bytes
WHERE episode_key = $episode AND episode_id = :episode_id;

-- Gives the statement that inserts frames. new_frames is an ArrayVtab, with the same names for its
-- columns. With FAIL, SQLite keeps no journal for undoing that statement alone.
-- Unless ?1 is true, it leaves out the columns that uses_rare_columns in job.c looks at.
-- name: compose_insert_frames
SELECT printf('INSERT OR FAIL INTO frame_data (row_key, %s) SELECT $episode, %s FROM new_frames',
              columns, columns)
FROM (SELECT group_concat(name) AS columns FROM pragma_table_info('frame_data')
      WHERE name != 'row_key'
        AND (?1 OR NOT (name IN ('cut', 'steered', 'buttons') OR name GLOB 'applied_*')));

-- name: insert_event
INSERT INTO event_data VALUES (
    $episode, :sim_frame, :sequence, :event, nullif(:shot_id, -1), nullif(:target_id, ''), :data,
    :victim
);

-- name: insert_capture
INSERT INTO capture_rows VALUES ($episode, :sim_frame, :dropped, :pixel_hash, :image_bytes);

-- Every episode of a match reports the same influences.
-- name: insert_influence
INSERT OR IGNORE INTO influences
SELECT match_id, :sequence, :world_frame, :kind, :path, :asset_kind, :mesh_options,
       nullif(:asset_id, ''), nullif(:error, ''), :pawn
FROM episodes WHERE episode_key = $episode;

-- Makes way for the episode's new capture rows.
-- name: reset_images
DELETE FROM capture_rows
WHERE episode_key = (SELECT episode_key FROM episodes WHERE episode_id = :episode_id);

UPDATE episodes
SET image_width = :image_width, image_height = :image_height, capture_every = :capture_every,
    fx = :fx, fy = :fy, cx = :cx, cy = :cy, render_version = :render_version,
    capture_frames = :capture_frames, capture_dropped = :capture_dropped, image_bytes = :image_bytes
WHERE episode_id = :episode_id;

-- name: abandon_episode
WITH RECURSIVE due (sim_frame) AS (
    SELECT 0 WHERE :capture_every > 0 AND :frame_count > 0
    UNION ALL
    SELECT sim_frame + :capture_every FROM due WHERE sim_frame + :capture_every < :frame_count
)
INSERT OR IGNORE INTO capture_rows SELECT :episode_key, sim_frame, 1, 0, 0 FROM due;

UPDATE episodes
SET status = 'incomplete', end_reason = nullif(:end_reason, ''), success = :success,
    capture_dropped = (SELECT count(*) FROM capture_rows
                       WHERE episode_key = :episode_key AND dropped)
WHERE episode_key = :episode_key;

-- name: select_episode_exists
SELECT 1 FROM episodes WHERE episode_id = :episode_id;

-- name: select_episode
SELECT * FROM episodes WHERE episode_id = :episode_id;

-- name: select_later_stamps
SELECT substr(episode_id, 9, 19) FROM episodes WHERE episode_id > 'episode_' || $stamp
UNION ALL
SELECT substr(match_id, 7, 19) FROM episodes WHERE match_id > 'match_' || $stamp
UNION ALL
SELECT substr(match_id, 7, 19) FROM influences WHERE match_id > 'match_' || $stamp;

-- name: select_unfinished_episodes
SELECT * FROM episodes WHERE status = 'recording';

-- name: select_last_of_match
SELECT * FROM episodes WHERE match_id = :match_id
ORDER BY first_world_frame + frame_count DESC LIMIT 1;

-- name: select_own_actions
SELECT move_right, move_forward, look_yaw, look_pitch, jump_pressed, fire_pressed, buttons
FROM whole_frames WHERE whole_key = $episode ORDER BY sim_frame;

-- name: select_influences
SELECT influences.* FROM episodes JOIN influences USING (match_id)
WHERE episode_key = $episode AND world_frame < first_world_frame + frame_count
ORDER BY sequence;

-- name: select_asset
SELECT data FROM assets WHERE asset_id = :asset_id;

-- name: select_without_layout
SELECT episode_key, seed, course_hash, scene_hash, layout_hash FROM episodes WHERE layout_hash = '';

-- name: update_layout
UPDATE episodes SET layout_hash = :layout_hash, layout_seed = :layout_seed
WHERE episode_key = :episode_key;

-- name: select_scene
SELECT data FROM scenes WHERE scene_hash = :scene_hash;

-- name: select_written_capture
SELECT sim_frame FROM capture_rows
WHERE episode_key = $episode AND sim_frame = :sim_frame AND NOT dropped;
