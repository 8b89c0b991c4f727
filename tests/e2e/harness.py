"""Runs the real programs for the tests."""

import json
import os
import select
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SIMTRACE_BUILD", "build")
SANITIZE_FLAGS = os.environ.get("SIMTRACE_SANITIZE_FLAGS", "").split()
SIMTRACE = BUILD / "bin" / "simtrace"
SIMTRACED = BUILD / "bin" / "simtraced"

# Only a bound on a hang. No test depends on how fast the machine is.
PATIENCE_S = int(os.environ.get("SIMTRACE_PATIENCE_S", 180))

# Root ignores permissions unless it gives up these capabilities.
UNPRIVILEGED = (
    ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
)


def run(*command, status=0, **options):
    """Runs a program to its end, and checks its exit status."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        **options,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def simtrace(*arguments, status=0, **options):
    return run(SIMTRACE, *arguments, status=status, **options)


def simtrace_json(*arguments, status=0):
    return json.loads(simtrace(*arguments, "--json", status=status).stdout)


def make(*arguments, status=0):
    """Takes `all` as done, so that the programs do not change under the other tests."""
    return run("make", "-C", ROOT, "--old-file=all", f"BUILD={BUILD}", *arguments, status=status)


def build_c_program(source, prefix):
    """Compiles it against the library that is installed there."""
    program = prefix / source.stem
    package = run("pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/simtrace.pc").stdout
    run(
        "cc",
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Werror",
        *SANITIZE_FLAGS,
        source,
        *package.split(),
        f"-Wl,-rpath,{prefix}/lib",
        "-lm",
        "-o",
        program,
    )
    return program


def wait_for(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def query(store, sql, *parameters):
    """The rows as dicts, read by SQLite itself and not through SimTrace."""
    with closing(sqlite3.connect(f"file:{store}/simtrace.db?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, parameters)]


def scalar(store, sql, *parameters):
    (row,) = query(store, sql, *parameters)
    (value,) = row.values()
    return value


def make_row_views_writable(database):
    """For this connection, and for rows that are not interleaved."""
    tables = {
        "frame_rows": "frame_data",
        "event_rows": "event_data",
        "action_rows": "action_data",
        "actor_pose_ranges": "pose_range_data",
    }
    for view, table in tables.items():
        info = database.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
        if not info:
            continue
        names = [
            name
            for name, _ in database.execute(f"SELECT name, pk FROM pragma_table_info('{view}')")
        ]
        keys = [(column, name) for (column, key), name in zip(info, names, strict=True) if key]
        same = " AND ".join(f"{column} = old.{name}" for column, name in keys)
        delete = f"DELETE FROM {table} WHERE {same};"
        insert = f"INSERT INTO {table} VALUES ({', '.join(f'new.{name}' for name in names)});"
        for verb, body in {"DELETE": delete, "INSERT": insert, "UPDATE": delete + insert}.items():
            trigger = f"TEMP TRIGGER {verb}_{view} INSTEAD OF {verb} ON {view}"
            database.execute(f"CREATE {trigger} BEGIN {body} END")


def tamper(store, sql, *parameters):
    with closing(sqlite3.connect(f"{store}/simtrace.db")) as database, database:
        make_row_views_writable(database)
        database.execute(sql, parameters)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Daemon:
    """A simtraced on a free loopback port."""

    def __init__(self, process, store):
        self.process = process
        self.store = store
        assert select.select([process.stdout], [], [], PATIENCE_S)[0]
        announcement = process.stdout.readline()
        assert announcement.startswith("listening on "), announcement
        self.address = announcement.split()[-1]
        self.host, port = self.address.split(":")
        self.port = int(port)

    def status(self):
        return simtrace_json("status", self.store)

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        assert self.process.wait(PATIENCE_S) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()
