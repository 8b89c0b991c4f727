-- A :parameter and a result column are the field of that name in EpisodeRow or PendingDeletion.

-- name: begin_deletion
DELETE FROM episodes WHERE episode_key = :episode_key;
DELETE FROM scene_reuses WHERE scene_hash = :scene_hash AND episode_key = :episode_key;
DELETE FROM scenes
WHERE scene_hash = :scene_hash
  AND NOT EXISTS (SELECT 1 FROM scene_reuses JOIN episodes USING (episode_key, scene_hash)
                  WHERE scene_hash = :scene_hash)
  AND NOT EXISTS (SELECT 1 FROM episodes
                  WHERE episode_key = first_episode_key AND scene_hash = :scene_hash);
INSERT INTO pending_deletions VALUES (:episode_key, :match_id);
INSERT INTO pending_deletions SELECT * FROM unfinished_imports WHERE match_id = :match_id;
DELETE FROM unfinished_imports WHERE match_id = :match_id;

-- A WHERE clause may follow it.
-- name: select_pending_deletion
SELECT episode_key, match_id, kept_frames,
       ifnull(max(end_frame - max(interleaved_from, kept_frames), 0), 0) AS interleaved_frames
FROM (SELECT *, (SELECT ifnull(max(end_frame), -9223372036854775807)
                 FROM shared_frames
                 WHERE owner_key = pending_deletions.episode_key
                   AND (episode_key IN (SELECT episode_key FROM episodes)
                        OR episode_key IN (SELECT episode_key FROM unfinished_imports)))
                    AS kept_frames
      FROM pending_deletions)
LEFT JOIN episode_spans USING (episode_key)

-- From the end, so that the span shows how far it has got. Only an edited span goes beyond the frame
-- numbers, and it would take hours to count down.
-- name: delete_some_interleaved_rows
UPDATE episode_spans
SET end_frame = min(end_frame, (SELECT ifnull(max(frame) + 1, 0) FROM frame_numbers))
WHERE episode_key = :episode_key;
DELETE FROM frame_data WHERE sim_frame >= :kept_frames AND row_key IN (
    SELECT row_key FROM interleaved_keys
    WHERE episode_key = :episode_key AND frame >= end_frame - :interleaved_frames);
DELETE FROM event_data WHERE sim_frame >= :kept_frames AND row_key IN (
    SELECT row_key FROM interleaved_keys
    WHERE episode_key = :episode_key AND frame >= end_frame - :interleaved_frames);
UPDATE episode_spans SET end_frame = max(end_frame - :interleaved_frames, min(end_frame, :kept_frames))
WHERE episode_key = :episode_key;

-- Each statement deletes more than :row_limit rows, up to the end of a frame, or all that are left.
-- name: delete_some_clustered_rows
DELETE FROM frame_data WHERE row_key = :episode_key AND sim_frame BETWEEN :kept_frames AND ifnull((
    SELECT sim_frame FROM frame_data WHERE row_key = :episode_key AND sim_frame >= :kept_frames
    ORDER BY sim_frame LIMIT 1 OFFSET :row_limit), x'ff');
DELETE FROM event_data WHERE row_key = :episode_key AND sim_frame BETWEEN :kept_frames AND ifnull((
    SELECT sim_frame FROM event_data WHERE row_key = :episode_key AND sim_frame >= :kept_frames
    ORDER BY sim_frame LIMIT 1 OFFSET :row_limit), x'ff');
DELETE FROM capture_rows WHERE episode_key = :episode_key AND sim_frame <= ifnull((
    SELECT sim_frame FROM capture_rows WHERE episode_key = :episode_key
    ORDER BY sim_frame LIMIT 1 OFFSET :row_limit), x'ff');

-- Its deleted ancestors may have kept rows for it alone, so their turn comes again.
-- name: finish_deletion
DELETE FROM assets
WHERE asset_id IN (SELECT asset_id FROM influences WHERE match_id = :match_id)
  AND NOT EXISTS (SELECT 1 FROM episodes WHERE match_id = :match_id)
  AND NOT EXISTS (SELECT 1 FROM influences
                  WHERE asset_id = assets.asset_id AND match_id != :match_id);
DELETE FROM influences
WHERE match_id = :match_id AND NOT EXISTS (SELECT 1 FROM episodes WHERE match_id = :match_id);
DELETE FROM episode_spans WHERE episode_key = :episode_key AND :kept_frames <= 0;
INSERT OR IGNORE INTO pending_deletions
SELECT owner_key, '' FROM shared_frames
WHERE episode_key = :episode_key AND owner_key NOT IN (SELECT episode_key FROM episodes);
DELETE FROM shared_frames WHERE episode_key = :episode_key;
DELETE FROM pending_deletions WHERE episode_key = :episode_key;

-- name: select_free_pages
SELECT iif(auto_vacuum, freelist_count, 0) AS count FROM pragma_auto_vacuum, pragma_freelist_count;
