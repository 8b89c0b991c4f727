-- The complete episodes, each with the settings that decide it apart from its seed, and the versions
-- that made it.
SELECT seed, episode_id,
       end_reason NOT IN ('manual_abort', 'capture_error') AND capture_dropped = 0 AS is_whole,
       json_object('mode', mode, 'client_name', client_name, 'scenario', scenario,
                   'params', json(params), 'settings', json(settings), 'match_name', match_name,
                   'pace', pace, 'tag', tag, 'fov_deg', spec ->> 'fov_deg',
                   'images', json_array(image_width, image_height, capture_every)) AS recipe,
       'sim_version ' || sim_version
           || iif(capture_every, ' and render_version ' || render_version, '') AS versions,
       script_errors > 0 AS has_failed_script
FROM episodes
WHERE status = 'complete' AND parent_episode_id IS NULL
ORDER BY seed;
