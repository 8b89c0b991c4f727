-- %s stands for the user's condition on episodes. It ends its line, in case it ends in a comment.

-- name: list_episodes
SELECT episode_id, mode, scenario, seed, json_extract(settings, '$.noise') AS noise, status,
       end_reason, success, frame_count AS frames, capture_frames AS images,
       CASE WHEN capture_every THEN image_width || 'x' || image_height END AS size,
       shots_fired AS shots,
       CASE WHEN total_reward NOT NULL THEN printf('%%.2f', total_reward) END AS reward, tag,
       CASE WHEN parent_episode_id NOT NULL AND mode != 'input-replay'
                THEN parent_episode_id || '@' || branch_frame
            WHEN pawn OR match_name != '' OR (match_id != '' AND EXISTS (
                     SELECT 1 FROM episodes AS other
                     WHERE other.match_id = listed.match_id AND other.pawn != listed.pawn))
                THEN match_id END AS origin
FROM (SELECT * FROM episodes WHERE (%s
      ) ORDER BY started_utc DESC, seed DESC, episode_key DESC LIMIT %lld) AS listed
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

-- name: show_instructions
SELECT sim_frame, instruction FROM instructions WHERE episode_id = %Q ORDER BY sim_frame;

-- name: show_observations
SELECT name AS observation, count(*) - 1 AS changes, max(sim_frame) AS last_change,
       value AS last_value
FROM observations WHERE episode_id = %Q GROUP BY name ORDER BY name;

-- Of the match that an episode is in.
-- name: show_players
SELECT pawn, team, episode_id, client_name, first_world_frame, frame_count AS frames, status,
       end_reason, success, shots_fired,
       (SELECT count(*) FROM whole_events
        WHERE whole_key = player.episode_key AND event = 'hit' AND victim) AS pawns_hit,
       (SELECT count(*) FROM whole_events WHERE whole_key = player.episode_key AND event = 'kill')
           AS kills
FROM episodes AS player
WHERE match_id = (SELECT match_id FROM episodes WHERE episode_id = %Q AND match_id != '')
ORDER BY pawn;

-- name: show_branches
SELECT episode_id AS branch, branch_frame, mode, frame_count AS frames, status, end_reason, success
FROM episodes WHERE parent_episode_id = %Q AND mode != 'input-replay' ORDER BY episode_id;

-- Those that share a match with one in a JSON list of ids, or branch from one.
-- name: select_relatives
WITH doomed AS (SELECT episode_id, match_id FROM episodes
                WHERE episode_id IN (SELECT value FROM json_each(%Q))),
     kept AS (SELECT * FROM episodes WHERE episode_id NOT IN (SELECT episode_id FROM doomed))
SELECT episode_id, 'match' AS relation, match_id AS "of" FROM kept
WHERE match_id != '' AND match_id IN (SELECT match_id FROM doomed)
UNION ALL
SELECT episode_id, 'branch', parent_episode_id FROM kept
WHERE mode != 'input-replay' AND parent_episode_id IN (SELECT episode_id FROM doomed)
ORDER BY 2, 3, 1;
