-- A :parameter and a result column are the field of that name in shared_frames.c.

-- name: select_sharing_state
SELECT (SELECT ifnull(max(end_frame), 0) FROM shared_frames
        WHERE episode_key = :episode_key AND owner_key != episode_key) AS end_frame,
       EXISTS (SELECT 1 FROM shared_frames) AS is_store_sharing;

-- name: select_has_own_events
SELECT 1 FROM event_rows WHERE episode_key = :episode_key LIMIT 1;

-- name: share_frames
INSERT INTO shared_frames
SELECT :episode_key, owner_key, min(end_frame, :end_frame)
FROM shared_frames WHERE episode_key = :parent_key
UNION ALL SELECT :episode_key, :parent_key, :end_frame
UNION ALL SELECT :episode_key, :episode_key, 2147483647 WHERE true
ON CONFLICT DO UPDATE SET end_frame = excluded.end_frame;

-- The views of an episode's rows with those that it shares. A store without branches keeps the
-- simpler ones of migrations.sql, in which rows need no sorting. The + keeps that bound from taking
-- the place of a query's own in the index.
-- name: switch_to_sharing_views
DROP VIEW whole_frames;
CREATE VIEW whole_frames AS
SELECT holder.episode_key AS whole_key, own.*
FROM episode_spans AS holder LEFT JOIN shared_frames AS shared USING (episode_key)
CROSS JOIN frame_rows AS own ON own.episode_key = ifnull(owner_key, holder.episode_key)
                            AND (owner_key IS NULL OR +sim_frame < shared.end_frame);
DROP VIEW whole_events;
CREATE VIEW whole_events AS
SELECT holder.episode_key AS whole_key, own.*
FROM episode_spans AS holder LEFT JOIN shared_frames AS shared USING (episode_key)
CROSS JOIN event_rows AS own ON own.episode_key = ifnull(owner_key, holder.episode_key)
                            AND (owner_key IS NULL OR +sim_frame < shared.end_frame);
