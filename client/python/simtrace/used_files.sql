-- Each version of each file that the worlds of a JSON list of episodes used. A world's first file is
-- its main script.
SELECT path, asset_kind, mesh_options, coalesce(asset_id, '') AS asset_id,
       max(sequence = 0) AS is_main, min(episode_id) AS episode_id
FROM episodes JOIN influences USING (match_id)
WHERE episode_id IN (SELECT value FROM json_each(?)) AND kind IN ('file', 'reload')
GROUP BY 1, 2, 3, 4 ORDER BY 1;
