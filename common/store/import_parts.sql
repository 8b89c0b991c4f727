-- A :parameter and a result column are the field of that name in EpisodeRow.

-- name: begin_unfinished_import
INSERT INTO unfinished_imports
SELECT :episode_key, :match_id
WHERE NOT EXISTS (SELECT 1 FROM unfinished_imports)
  AND NOT EXISTS (SELECT 1 FROM pending_deletions WHERE match_id = :match_id);

-- name: select_unfinished_import
SELECT episode_key FROM unfinished_imports;

-- name: end_unfinished_import
DELETE FROM unfinished_imports;

-- name: discard_unfinished_import
INSERT OR IGNORE INTO pending_deletions SELECT episode_key, match_id FROM unfinished_imports;
DELETE FROM unfinished_imports;
