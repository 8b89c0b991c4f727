-- A row that is too damaged to read is for the checks to report, if it is chosen.
-- name: select_layouts
SELECT episode_key, episode_id, seed, course_hash, scene_hash, layout_hash, layout_seed,
       mode, client_name, match_id, parent_episode_id
FROM episodes
WHERE typeof(seed) = 'integer' AND typeof(layout_seed) = 'integer'
  AND mode IN ('human', 'bot', 'input-replay')
  AND max(length(episode_id), length(match_id), ifnull(length(parent_episode_id), 0)) < 72
  AND max(length(course_hash), length(scene_hash), length(layout_hash),
          length(CAST(client_name AS BLOB))) <= 64;
