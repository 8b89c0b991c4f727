-- %s stands for the user's condition on episodes. It ends its line, in case it ends in a comment.

-- name: choose_where
SELECT episode_id FROM episodes WHERE status != 'recording' AND (%s
);

-- name: choose_last
SELECT episode_id FROM episodes ORDER BY started_utc DESC, seed DESC, episode_key DESC LIMIT 1;
