-- name: select_episode_span
SELECT end_frame, interleaved_from, tick_offset FROM episode_spans WHERE episode_key = :owner_key;

-- name: replace_episode_span
REPLACE INTO episode_spans VALUES (:owner_key, :end_frame, :interleaved_from, :tick_offset);

-- It is 0 until the store has interleaved rows.
-- name: select_next_frame_number
SELECT ifnull(max(frame) + 1, 0) AS end_frame FROM frame_numbers;

-- name: select_longest_span
SELECT max(end_frame) AS end_frame FROM episode_spans;

-- name: insert_frame_numbers
WITH RECURSIVE missing (frame) AS (
    SELECT ifnull(max(frame) + 1, 0) FROM frame_numbers
    UNION ALL
    SELECT frame + 1 FROM missing WHERE frame + 1 < :end_frame
)
INSERT INTO frame_numbers SELECT frame FROM missing;

-- Gives the statements that replace the views.
--
-- The second form lets SQLite start from either side: from an episode and its frame numbers, or
-- from a scan of the rows. With a plain `=` between the two frames, it could turn the lookup of one
-- frame into a scan of the query's whole range.
-- name: compose_row_views
WITH views (name, data, spans, owner, frame) AS (
    VALUES ('frame_rows', 'frame_data', 'episode_spans', 'episode_key', 'sim_frame'),
           ('event_rows', 'event_data', 'episode_spans', 'episode_key', 'sim_frame')
), described AS (
    SELECT *, (SELECT group_concat('data.' || info.name, ', ') FROM pragma_table_info(data) AS info
               WHERE info.name NOT IN ('row_key', frame)) AS columns
    FROM views
)
SELECT group_concat(
    printf('DROP VIEW IF EXISTS %s; CREATE VIEW %s AS ', name, name) ||
    iif(NOT EXISTS (SELECT 1 FROM frame_numbers),
        printf('SELECT row_key AS %s, %s, %s FROM %s AS data', owner, frame, columns, data),
        printf('SELECT span.%s, frame AS %s, %s
FROM %s AS span JOIN frame_numbers ON frame < end_frame JOIN %s AS data
  ON row_key = iif(frame < interleaved_from, 0, (frame + tick_offset) / 15 << 32) + span.%s
 AND data.%s = frame + 0
 AND span.%s = row_key & 0xffffffff AND frame = data.%s + 0',
               owner, frame, columns, spans, data, owner, frame, owner, frame)),
    '; ')
FROM described;
