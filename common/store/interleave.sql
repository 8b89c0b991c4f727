-- The argument of these two is a table of spans.
-- name: select_span
SELECT end_frame, interleaved_from, tick_offset FROM %s WHERE rowid = :owner_key;

-- name: replace_span
REPLACE INTO %s VALUES (:owner_key, :end_frame, :interleaved_from, :tick_offset);

-- It is 0 until the store has interleaved rows.
-- name: select_next_frame_number
SELECT ifnull(max(frame) + 1, 0) AS end_frame FROM frame_numbers;

-- name: select_longest_span
SELECT max(end_frame) AS end_frame FROM (
    SELECT end_frame FROM episode_spans
    UNION ALL SELECT end_frame FROM pose_spans
    UNION ALL SELECT end_frame FROM action_spans
);

-- name: insert_frame_numbers
WITH RECURSIVE missing (frame) AS (
    SELECT ifnull(max(frame) + 1, 0) FROM frame_numbers
    UNION ALL
    SELECT frame + 1 FROM missing WHERE frame + 1 < :end_frame
)
INSERT INTO frame_numbers SELECT frame FROM missing;

-- SQLite takes a table without statistics for a million rows. It would then rather scan every row
-- than look up the frames of a few episodes.
-- name: describe_frame_numbers
ANALYZE frame_numbers;
UPDATE sqlite_stat1 SET stat = '200' WHERE tbl = 'frame_numbers';
ANALYZE sqlite_schema;

-- Gives the statements that replace the views.
--
-- The second form lets SQLite start from either side: from a span and its frame numbers, or
-- from a scan of the rows. With a plain `=` between the two frames, it could turn the lookup of one
-- frame into a scan of the query's whole range. `likely` makes it prefer the query's own upper
-- bound to the span's.
-- name: compose_row_views
WITH views (name, data, spans, owner, frame) AS (
    VALUES ('frame_rows', 'frame_data', 'episode_spans', 'episode_key', 'sim_frame'),
           ('event_rows', 'event_data', 'episode_spans', 'episode_key', 'sim_frame'),
           ('actor_pose_ranges', 'pose_range_data', 'pose_spans', 'match_key', 'world_frame'),
           ('action_rows', 'action_data', 'action_spans', 'match_key', 'world_frame')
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
FROM %s AS span JOIN frame_numbers ON likely(frame < end_frame) JOIN %s AS data
  ON row_key = iif(frame < interleaved_from, 0, (frame + tick_offset) / 15 << 32) + span.%s
 AND data.%s = frame + 0
 AND span.%s = row_key & 0xffffffff AND frame = data.%s + 0',
               owner, frame, columns, spans, data, owner, frame, owner, frame)),
    '; ')
FROM described;
