-- %s stands for the user's condition on episodes. It ends its line, in case it ends in a comment.

-- name: list_episodes
SELECT episode_id, mode, scenario, seed, json_extract(settings, '$.noise') AS noise, status,
       end_reason, frame_count AS frames, capture_frames AS images,
       CASE WHEN capture_every THEN image_width || 'x' || image_height END AS size,
       shots_hit || '/' || shots_fired AS hits,
       CASE WHEN total_reward NOT NULL THEN printf('%%.2f', total_reward) END AS reward, tag
FROM (SELECT * FROM episodes WHERE (%s
      ) ORDER BY started_utc DESC, seed DESC, episode_key DESC LIMIT %lld)
ORDER BY started_utc, seed, episode_key;

-- name: list_episodes_in_full
SELECT *
FROM (SELECT * FROM episodes WHERE (%s
      ) ORDER BY started_utc DESC, seed DESC, episode_key DESC LIMIT %lld)
ORDER BY started_utc, seed, episode_key;

-- name: show_episode
SELECT * FROM episodes WHERE episode_id = %Q;

-- name: show_events
SELECT sim_frame, sequence, event, shot_id, target_id, data
FROM events WHERE episode_id = %Q ORDER BY sim_frame, sequence;

-- An episode that was cut short, or lost an image that it had waited for, does not stand in for a whole one.
-- name: select_done_seeds
SELECT seed, max(frame_count) AS frame_count
FROM episodes
WHERE status = 'complete' AND end_reason NOT IN ('manual_abort', 'capture_error')
  AND (capture_dropped = 0 OR pace = 'realtime')
  AND mode = :mode AND scenario = :scenario AND pace = :pace AND tag = :tag
  AND params = :params AND settings = :settings AND sim_version = :sim_version AND seed >= :seed
  AND image_width = :image_width AND image_height = :image_height
  AND capture_every = :capture_every
GROUP BY seed ORDER BY seed;
