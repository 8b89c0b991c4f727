-- Each check gives a message for each fault that it finds.

-- name: count_pages
SELECT page_size, page_count FROM pragma_page_size, pragma_page_count;

-- name: check_integrity
SELECT 'SQLite finds it damaged: ' || integrity_check
FROM pragma_integrity_check(10) WHERE integrity_check != 'ok';

-- name: check_ownerless_rows
WITH owners (name, episode_key) AS (
    SELECT DISTINCT 'frame_rows', episode_key FROM frame_rows
    UNION ALL SELECT DISTINCT 'event_rows', episode_key FROM event_rows
    UNION ALL SELECT DISTINCT 'capture_rows', episode_key FROM capture_rows
), matches (name, match_id) AS (
    SELECT DISTINCT 'actor_frames', match_id FROM actor_frames
    UNION ALL SELECT DISTINCT 'influences', match_id FROM influences
    UNION ALL SELECT DISTINCT 'match_actions', match_id FROM match_actions
)
SELECT name || ' has rows for episode_key ' || episode_key || ', which no episode has'
FROM owners WHERE episode_key NOT IN (SELECT episode_key FROM episodes)
UNION ALL
SELECT name || ' has rows for ' || match_id || ', which no episode has'
FROM matches WHERE match_id NOT IN (SELECT match_id FROM episodes);

-- name: check_left_recording
SELECT episode_id || ' was recording when its daemon died. The next daemon marks it incomplete'
FROM episodes WHERE status = 'recording';
