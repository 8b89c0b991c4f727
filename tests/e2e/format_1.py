"""Turns a stopped store into one of format 1, which kept nothing about what had been deleted."""

import sqlite3
from contextlib import closing

from harness import ROOT

WHOLE_ROWS = {"frame_rows": "whole_frames", "event_rows": "whole_events"}


def rewrite_as_format_1(store):
    migrations = (ROOT / "common/store/migrations.sql").read_text()
    schema = migrations.split("-- name: format_1")[1].split("-- name: ")[0]
    with closing(sqlite3.connect(store / "older.db", isolation_level=None)) as database:
        database.executescript(f"BEGIN; {schema}; COMMIT")
        database.execute("ATTACH ? AS newer", [str(store / "simtrace.db")])
        tables = database.execute("SELECT name FROM main.sqlite_schema WHERE type = 'table'")
        for (table,) in tables.fetchall():
            columns = ", ".join(
                row[1] for row in database.execute(f"PRAGMA main.table_info({table})")
            )
            source = WHOLE_ROWS.get(table, table)
            if source != table:
                columns = columns.replace("episode_key", "whole_key")
            database.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newer.{source}")
        (application_id,) = database.execute("PRAGMA newer.application_id").fetchone()
        database.executescript(
            f"DETACH newer; PRAGMA application_id = {application_id}; PRAGMA user_version = 1;"
            "PRAGMA journal_mode = WAL"
        )
    (store / "older.db").rename(store / "simtrace.db")
