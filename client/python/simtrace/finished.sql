-- The episodes that were played to their end, each with all that decides it apart from its seed.
SELECT seed,
       json_object('mode', mode, 'scenario', scenario, 'params', json(params),
                   'settings', json(settings), 'pace', pace, 'tag', tag,
                   'sim_version', sim_version,
                   'images', json_array(image_width, image_height, capture_every)) AS recipe
FROM episodes
WHERE status = 'complete' AND end_reason NOT IN ('manual_abort', 'capture_error')
  AND capture_dropped = 0 AND parent_episode_id IS NULL
ORDER BY seed;
