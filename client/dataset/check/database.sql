-- Each check gives a message for each fault that it finds.

-- name: count_pages
SELECT page_size, page_count FROM pragma_page_size, pragma_page_count;

-- name: check_integrity
SELECT 'SQLite finds it damaged: ' || integrity_check
FROM pragma_integrity_check WHERE integrity_check != 'ok' LIMIT 10;

-- name: check_left_recording
SELECT episode_id || ' was recording when its daemon died. The next daemon marks it incomplete'
FROM episodes WHERE status = 'recording';
