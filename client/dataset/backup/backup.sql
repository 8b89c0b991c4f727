-- The whole folder is synced at the end, and a draft that is cut short is thrown away.
-- name: begin_copy
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;

-- Reading starts the transaction, which pins the snapshot that is copied.
-- name: pin_snapshot
BEGIN;
SELECT count(*) FROM sqlite_schema;

-- A reader of a WAL database leaves files beside it. A daemon switches back by itself.
-- name: leave_wal
PRAGMA journal_mode = DELETE;

-- name: count_all_episodes
SELECT count(*) FROM episodes;

-- name: attach_earlier
ATTACH ?1 AS earlier;

-- name: count_unknown_episodes
SELECT count(*) FROM earlier.episodes
WHERE NOT EXISTS (SELECT 1 FROM main.episodes JOIN earlier.episodes USING (episode_id));
