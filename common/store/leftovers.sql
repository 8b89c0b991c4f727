-- The arguments are a table, its first key column, and the table whose rows own its rows by that
-- column. It seeks from one value to the next, and so reads few pages.
-- name: ownerless_values
WITH RECURSIVE seen (value) AS (
    SELECT min(%2$s) FROM main.%1$s
    UNION ALL
    SELECT (SELECT min(%2$s) FROM main.%1$s WHERE %2$s > value) FROM seen WHERE value NOT NULL
)
SELECT value FROM seen
WHERE value NOT NULL AND NOT EXISTS (SELECT 1 FROM main.%3$s WHERE %2$s = value)
