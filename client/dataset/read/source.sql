-- %s stands for the user's condition on episodes. It ends its line, in case it ends in a comment.

-- name: choose_where
SELECT episode_id FROM episodes WHERE status != 'recording' AND (%s
);

-- name: choose_last
SELECT episode_id FROM episodes ORDER BY started_utc DESC, seed DESC, episode_key DESC LIMIT 1;

-- name: choose_match
SELECT episode_id FROM episodes WHERE match_id = %Q ORDER BY pawn;

-- Of a match, at a world frame, going round from the one after a pawn.
-- name: choose_players
SELECT episode_id FROM episodes
WHERE match_id = %Q AND %d BETWEEN first_world_frame AND first_world_frame + frame_count - 1
ORDER BY pawn <= %d, pawn;
