-- The %s in the first two is a condition on episodes.

-- name: search_count
SELECT count(*) AS total FROM episodes WHERE %s;

-- The seed is text, because JavaScript's numbers cannot hold every one.
-- name: search_page
SELECT episode_id, started_utc, scenario, mode, CAST(seed AS TEXT) AS seed, status, end_reason, success,
       frame_count, total_reward, client_name, tag, match_id
FROM episodes WHERE %s
ORDER BY %s %s, episode_key %s LIMIT %lld OFFSET %lld;

-- name: search_choices
SELECT DISTINCT %s AS value FROM episodes WHERE status != 'recording' AND value != '' ORDER BY 1 LIMIT %d;

-- name: search_outcome
iif(status = 'incomplete' OR end_reason IS NULL, 'incomplete', end_reason)

-- name: search_word
 AND instr(lower(episode_id || ' ' || scenario || ' ' || mode || ' ' || client_name || ' ' || tag || ' ' ||
                 match_id || ' ' || %s), lower(%.*Q))
