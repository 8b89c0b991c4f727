-- The queries of stored_rows.c. A range is from $first up to, but not including, $end.

-- name: select_episode_state
SELECT frame_count, image_width, image_height, capture_every, render_version, capture_frames,
       capture_dropped, image_bytes
FROM episodes
WHERE episode_key = :episode_key AND episode_id = :episode_id AND match_id = :match_id;

-- name: select_frame_range
SELECT * FROM frame_rows
WHERE episode_key = $episode AND sim_frame >= $first AND sim_frame < $end ORDER BY sim_frame;

-- name: select_event_range
SELECT sim_frame, sequence, event, ifnull(shot_id, -1) AS shot_id, target_id, data, victim
FROM event_rows
WHERE episode_key = $episode AND sim_frame >= $first AND sim_frame < $end
ORDER BY sim_frame, sequence;

-- name: select_capture_range
SELECT * FROM capture_rows
WHERE episode_key = $episode AND sim_frame >= $first AND sim_frame < $end ORDER BY sim_frame;

-- name: select_actor_range
SELECT actor_frames.* FROM episodes JOIN actor_frames USING (match_id)
WHERE episode_key = $episode AND world_frame >= $first AND world_frame < $end
ORDER BY world_frame, actor_id;

-- name: select_action_range
SELECT match_actions.* FROM episodes JOIN match_actions USING (match_id)
WHERE episode_key = $episode AND world_frame >= $first AND world_frame < $end
ORDER BY world_frame, match_actions.pawn;
