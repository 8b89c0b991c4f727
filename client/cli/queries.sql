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
-- A match counts only if all its episodes do. A branch's own seed is in its settings.
-- name: select_done_seeds
SELECT seed, max(episodes), frames
FROM (SELECT coalesce(json_extract(settings, '$.seed'), seed) AS seed, count(*) AS episodes,
             sum(frame_count - :branch_frame) AS frames
      FROM episodes
      WHERE mode = :mode AND pace = :pace AND tag = :tag AND sim_version = :sim_version
        AND coalesce(parent_episode_id, '') = coalesce(:parent_episode_id, '')
        AND CASE WHEN coalesce(parent_episode_id, '') = ''
                 THEN scenario = :scenario AND params = :params AND settings = :settings
                 ELSE branch_frame = :branch_frame AND json_remove(settings, '$.seed') = :settings
            END
        AND image_width = :image_width AND image_height = :image_height
        AND capture_every = :capture_every
      GROUP BY match_id
      HAVING min(status = 'complete' AND end_reason NOT IN ('manual_abort', 'capture_error')
                 AND (capture_dropped = 0 OR pace = 'realtime')))
WHERE seed >= :seed
GROUP BY seed ORDER BY seed;
