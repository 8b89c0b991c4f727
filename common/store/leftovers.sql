-- The arguments are a table, its first key column, and the table whose rows own its rows by that
-- column. It seeks from one value to the next, and so reads few pages.
-- name: ownerless_values
WITH RECURSIVE seen (value) AS (
    SELECT min(%2$s) FROM %1$s
    UNION ALL
    SELECT (SELECT min(%2$s) FROM %1$s WHERE %2$s > value) FROM seen WHERE value NOT NULL
)
SELECT value FROM seen
WHERE value NOT NULL AND (value IN (SELECT %2$s FROM %3$s)) IS NOT TRUE

-- The same for a `row_key`. Interleaved keys are too many to visit, so they come from the spans.
-- name: ownerless_row_keys
WITH RECURSIVE seen (value) AS (
    SELECT min(%2$s) FROM %1$s WHERE %2$s >= 0
    UNION ALL
    SELECT (SELECT min(%2$s) FROM %1$s WHERE %2$s > value) FROM seen WHERE value < 1 << 32
)
SELECT value FROM seen WHERE value < 1 << 32 AND value NOT IN (SELECT episode_key FROM %3$s)
UNION ALL
SELECT row_key FROM interleaved_keys WHERE episode_key NOT IN (SELECT episode_key FROM %3$s)

-- The rest of the condition for frames and events.
-- name: and_not_shared
AND NOT EXISTS (SELECT 1 FROM shared_frames JOIN episodes USING (episode_key)
                WHERE owner_key = row_key & 0xffffffff AND end_frame > sim_frame)

-- name: delete_ownerless_bookkeeping
DELETE FROM shared_frames WHERE episode_key NOT IN (SELECT episode_key FROM episodes);
DELETE FROM episode_spans WHERE episode_key NOT IN (SELECT episode_key FROM episodes)
                            AND episode_key NOT IN (SELECT owner_key FROM shared_frames);
DELETE FROM scene_reuses WHERE episode_key NOT IN (SELECT episode_key FROM episodes);
DELETE FROM pending_deletions;
DELETE FROM unfinished_imports;

-- Foreign episodes, whose sim_version is 0, have no scene and no influences.
-- name: select_episodes_missing_rows
SELECT episode_id FROM episodes
WHERE frame_count > (SELECT count(*) FROM whole_frames WHERE whole_key = episodes.episode_key)
   OR status = 'complete' AND capture_frames + capture_dropped >
      (SELECT count(*) FROM capture_rows WHERE episode_key = episodes.episode_key)
   OR shots_fired > (SELECT count(*) FROM whole_events WHERE whole_key = episodes.episode_key)
   OR sim_version AND (
      scene_hash NOT IN (SELECT scene_hash FROM scenes)
      OR NOT EXISTS (SELECT 1 FROM influences WHERE match_id = episodes.match_id)
      OR EXISTS (SELECT 1 FROM influences
                 WHERE match_id = episodes.match_id AND asset_id NOT NULL
                   AND world_frame < first_world_frame + frame_count
                   AND asset_id NOT IN (SELECT asset_id FROM assets)))
ORDER BY episode_id;
