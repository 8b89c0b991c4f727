-- A row that is too damaged to read is for the checks to report, if it is chosen.
-- name: select_layouts
SELECT episode_key, episode_id, seed, course_hash, scene_hash, layout_hash, layout_seed
FROM episodes
WHERE typeof(seed) = 'integer' AND typeof(layout_seed) = 'integer' AND length(episode_id) < 72
  AND max(length(course_hash), length(scene_hash), length(layout_hash)) <= 64;
