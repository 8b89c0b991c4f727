-- A scratch database. Rows are only appended, and SQLite sorts them on disk at the end.

-- name: combat_create
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
PRAGMA cache_size = -4000;
BEGIN;
CREATE TABLE mentions (attack_id NOT NULL, kind INTEGER NOT NULL);
CREATE TABLE distances (distance REAL NOT NULL);

-- name: combat_add_mention
INSERT INTO mentions VALUES (?1, ?2);

-- name: combat_add_distance
INSERT INTO distances VALUES (?1);

-- The kinds are the values of CombatKind.
-- name: combat_count_attack_ids
SELECT total(attack AND damage) AS attacks_with_damage,
       total(attack AND knock) AS attacks_with_knock,
       total(attack AND kill) AS attacks_with_kill,
       total(damage AND NOT attack) AS unmatched_damage_attack_ids
FROM (SELECT max(kind = 0) AS attack, max(kind = 1) AS damage,
             max(kind = 2) AS knock, max(kind = 3) AS kill
      FROM mentions GROUP BY attack_id);

-- name: combat_sort_distances
SELECT distance FROM distances ORDER BY distance;
