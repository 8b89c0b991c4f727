"""list, show, sql and delete, and how every command treats a wrong call."""

import csv
import io
import json
import socket
import sqlite3
from contextlib import closing

import pytest

from harness import (
    SIMTRACE,
    SIMTRACED,
    UNPRIVILEGED,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
    tamper,
    wait_for,
)

COMMANDS = ["collect", "bots", "status", "stop", "list", "show", "delete", "sql", "replay"]


@pytest.fixture
def ids(store):
    """The ids of three recorded episodes, by seed."""
    simtrace("collect", store, "--episodes", 3, "--size", "16x9")
    return [
        row["episode_id"] for row in query(store, "SELECT episode_id FROM episodes ORDER BY seed")
    ]


def assert_refused(*command, status, saying):
    result = run(*command, status=status)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1 and saying in result.stderr, result.stderr


def test_list_shows_episodes_oldest_first(store, ids):
    header, *lines = simtrace("list", store).stdout.splitlines()
    assert header.split()[:4] == ["episode_id", "mode", "scenario", "seed"]
    assert [line.split()[0] for line in lines] == ids
    assert simtrace_json("list", store) == query(store, "SELECT * FROM episodes ORDER BY seed")
    chosen = simtrace_json(
        "list", store, "--where", "seed < 2 AND tag NOT LIKE '%s%' -- why", "--limit", 1
    )
    assert [row["episode_id"] for row in chosen] == [ids[1]]
    assert simtrace_json("list", store, "--where", "seed > 5") == []


def test_show_gives_the_row_and_its_events(store, ids):
    shown = simtrace_json("show", store, "last")
    assert (shown["episode_id"], shown["end_reason"]) == (ids[2], "goal")
    assert [event["event"] for event in shown["events"]] == ["fire", "shot", "hit"]
    text = simtrace("show", store, ids[0]).stdout
    assert str(store / "episodes" / ids[0]) in text and "target_alpha" in text


def test_sql_prints_numbers_that_read_back_to_the_same_bits(store, ids):
    sql = "SELECT x_cm, look_yaw, sim_frame FROM frames"
    stored = query(store, sql)
    assert simtrace_json("sql", store, sql) == stored
    rows = csv.DictReader(io.StringIO(simtrace("sql", store, sql, "--csv").stdout))
    assert [{key: float(value) for key, value in row.items()} for row in rows] == stored


def test_csv_keeps_a_spreadsheet_from_running_a_name(store, ids):
    sql = "SELECT '=SUM(A1,A2)' AS tag, '@me' AS name, '-1' AS text, -1 AS number"
    assert simtrace("sql", store, sql, "--csv").stdout.splitlines()[1] == (
        "\"'=SUM(A1,A2)\",'@me,'-1,-1"
    )


def test_sql_keeps_awkward_values_apart(store, ids):
    sql = """-- a comment first
             SELECT 'a,"b"' || char(10) AS text, NULL AS "no value", x'00ff' AS x, 1e999 AS x;"""
    assert simtrace_json("sql", store, sql) == [
        {"text": 'a,"b"\n', "no value": None, "x": "00ff", "x:1": None}
    ]
    assert (
        simtrace("sql", store, sql, "--csv").stdout == 'text,no value,x,x\n"a,""b""\n",,00ff,inf\n'
    )
    assert simtrace(
        "sql", store, "SELECT 'é' AS name, 10 AS n UNION ALL SELECT 'longer', 5"
    ).stdout == ("name     n\né       10\nlonger   5\n")


@pytest.mark.parametrize(
    ("sql", "saying"),
    [
        ("DELETE FROM episodes", "can only read"),
        ("PRAGMA user_version = 7", "can only read"),
        ("VACUUM INTO '{folder}/copy.db'", "can only read"),
        ("ATTACH '{folder}/copy.db' AS other", "not authorized"),
        ("SELECT 1; DROP TABLE scenes", "one SQL statement"),
        ("SELECT nonsense FROM frames", "no such column: nonsense"),
        (" ", "empty"),
    ],
)
def test_sql_only_reads(store, tmp_path, ids, sql, saying):
    before = (store / "simtrace.db").read_bytes()
    assert_refused(SIMTRACE, "sql", store, sql.format(folder=tmp_path), status=2, saying=saying)
    assert (store / "simtrace.db").read_bytes() == before
    assert not (tmp_path / "copy.db").exists()


def test_a_store_in_a_read_only_folder_can_be_read(store):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    store.chmod(0o555)
    assert len(json.loads(run(*UNPRIVILEGED, SIMTRACE, "list", store, "--json").stdout)) == 1


def test_delete_removes_rows_images_and_unused_scenes(store, ids):
    simtrace("replay", store, ids[0], "--no-capture")
    assert (
        simtrace_json("delete", store, "--where", "seed < 2 AND mode = 'bot'")["episode_ids"]
        == ids[:2]
    )
    assert [path.name for path in (store / "episodes").iterdir()] == [ids[2]]
    assert scalar(store, "SELECT count(*) FROM scenes") == 2
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 2

    assert simtrace("delete", store, "--all").stdout == "Deleted 2 episodes\n"
    for table in ("episodes", "frame_rows", "event_rows", "capture_rows", "scenes"):
        assert scalar(store, f"SELECT count(*) FROM {table}") == 0


def test_a_dry_run_or_a_mistyped_column_deletes_nothing(store, ids):
    assert simtrace("delete", store, "last", "--dry-run").stdout == f"Would delete {ids[2]}\n"
    assert_refused(
        SIMTRACE, "delete", store, "--where", '"frames" > 9999', status=2, saying="no such column"
    )
    assert scalar(store, "SELECT count(*) FROM episodes") == 3


def test_delete_does_nothing_if_one_id_is_unknown(store, ids):
    assert_refused(
        SIMTRACE,
        "delete",
        store,
        ids[0],
        "episode_nope",
        status=2,
        saying="no episode episode_nope",
    )
    assert scalar(store, "SELECT count(*) FROM episodes") == 3


def test_an_episode_that_is_recording_is_neither_deleted_nor_replayed(store, start_daemon, spawn):
    daemon = start_daemon("--no-capture", "--grace", 3600)
    bots = spawn(
        SIMTRACE,
        "bots",
        "--server",
        daemon.address,
        "--count",
        1,
        "--episodes",
        9,
        "--pace",
        "realtime",
        "--noise",
        1,
    )
    (running,) = wait_for(
        lambda: query(store, "SELECT episode_id FROM episodes WHERE status = 'recording'")
    )
    bots.kill()
    assert "still recording" in simtrace("delete", store, running["episode_id"], status=1).stderr
    assert "still recording" in simtrace("replay", store, running["episode_id"], status=1).stdout
    assert running["episode_id"] not in simtrace_json("delete", store, "--all")["episode_ids"]


@pytest.mark.parametrize("command", [[SIMTRACED], *([SIMTRACE, name] for name in COMMANDS)])
def test_every_command_has_help_and_refuses_an_unknown_flag(command):
    text = run(*command, "--help").stdout
    assert "--json" in text and "Example:\n  simtrace" in text
    assert_refused(*command, "--frobnicate", status=2, saying="unknown option --frobnicate")


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ("frobnicate", "unknown command frobnicate"),
        ("collect runs", "either --episodes N or --frames N"),
        ("collect runs --episodes 1 --frames 1", "either --episodes N or --frames N"),
        ("collect --episodes 1", "an argument is missing"),
        ("collect runs more --episodes 1", "unexpected argument 'more'"),
        ("collect runs --episodes", "--episodes needs a value"),
        ("collect runs --episodes 0", "--episodes takes a whole number from 1"),
        ("collect runs --episodes 1e3", "not '1e3'"),
        ("collect runs --episodes 2 --seed 9223372036854775807", "Use a lower --seed"),
        ("collect runs --episodes 1 --noise nan", "--noise takes a number from 0 to 1"),
        ("collect runs --episodes 1 --pace fast", "lockstep or realtime"),
        ("collect runs --episodes 1 --size 320", "--size takes WxH"),
        ("collect runs --episodes 1 --size 5000x10", "--size takes WxH"),
        ("collect runs --episodes 1 --no-capture --size 64x36", "cannot go with"),
        ("collect runs --episodes 1 --tag " + "x" * 129, "at most 128 bytes"),
        ("bots --server nonsense --episodes 1", "Write HOST:PORT"),
        ("list runs", "there is no store, bundle or episode folder at runs"),
        ("status runs", "there is no store at runs"),
        ("delete runs --all", "there is no store at runs"),
        ("delete runs", "choose episodes in one way"),
        ("replay runs last --all", "choose episodes in one way"),
        ("replay runs --inputs missing.jsonl --seed 1", "cannot read missing.jsonl"),
        ("replay runs --inputs missing.jsonl", "--inputs needs --seed"),
    ],
)
def test_a_wrong_call_gets_one_message_and_creates_nothing(
    tmp_path, monkeypatch, arguments, saying
):
    monkeypatch.chdir(tmp_path)
    assert_refused(SIMTRACE, *arguments.split(), status=2, saying=saying)
    assert saying in simtrace_json(*arguments.split(), status=2)["error"] or arguments.endswith(
        "--episodes"
    )
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_scenario_is_refused_with_the_choices(store):
    for command in ([SIMTRACE, "collect", store, "--episodes", 100], [SIMTRACED, store]):
        assert_refused(
            *command,
            "--scenario",
            "moon",
            status=2,
            saying="no scenario 'moon'. Use arena, forage, house, keys, maze, movers,",
        )


def recorders(store):
    return [SIMTRACE, "collect", store, "--episodes", 1], [
        SIMTRACED,
        store,
        "--listen",
        "127.0.0.1:0",
    ]


def test_an_unwritable_folder_is_refused(store):
    store.mkdir(mode=0o555)
    for folder in (store, store / "inside"):
        for command in recorders(folder):
            assert_refused(*UNPRIVILEGED, *command, status=2, saying="Permission denied")


def write_text_file(store):
    (store / "simtrace.db").write_text("These are my notes.\n" * 100)


def write_other_database(store):
    with closing(sqlite3.connect(store / "simtrace.db")) as database:
        database.execute("CREATE TABLE recipes (name)")


def write_newer_store(store):
    simtrace("collect", store, "--episodes", 1, "--no-capture")
    tamper(store, "PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("write", "saying"),
    [
        (write_text_file, "cannot be read as a SimTrace store"),
        (write_other_database, "not a SimTrace store"),
        (write_newer_store, "has format version 99"),
    ],
)
def test_a_file_that_is_not_our_store_is_refused_untouched(store, write, saying):
    store.mkdir()
    write(store)
    before = {path: path.read_bytes() for path in store.iterdir()}
    for command in (
        *recorders(store),
        [SIMTRACE, "list", store],
        [SIMTRACE, "delete", store, "--all"],
    ):
        assert_refused(*command, status=2, saying=saying)
    assert {path: path.read_bytes() for path in before} == before


def test_a_file_given_as_the_store_is_refused(store):
    store.write_text("notes")
    for command in (*recorders(store), [SIMTRACE, "sql", store, "SELECT 1"]):
        assert_refused(*command, status=2, saying="is a file, not a store")
    assert store.read_text() == "notes"


@pytest.fixture
def silent_socket():
    with socket.socket(type=socket.SOCK_DGRAM) as held:
        held.bind(("127.0.0.1", 0))
        yield held


def address_of(held):
    return "{}:{}".format(*held.getsockname())


def test_a_port_in_use_is_refused(store, silent_socket):
    assert_refused(
        SIMTRACED,
        store,
        "--listen",
        address_of(silent_socket),
        status=1,
        saying="Address already in use",
    )


def test_without_invites_the_daemon_listens_only_on_loopback(store):
    assert_refused(
        SIMTRACED, store, "--listen", "0.0.0.0:0", status=2, saying="not a loopback address"
    )


@pytest.mark.parametrize("closed", [False, True])
def test_no_server_at_the_address_is_one_clear_message(silent_socket, closed):
    address = address_of(silent_socket)
    if closed:
        # A socket that is connected elsewhere refuses everyone else, and keeps the port ours.
        silent_socket.connect(silent_socket.getsockname())
    assert_refused(
        SIMTRACE,
        "bots",
        "--server",
        address,
        "--episodes",
        1,
        status=1,
        saying=f"no SimTrace server answers at {address}",
    )


def test_status_and_stop_say_when_no_daemon_runs(store, ids):
    for command in ("status", "stop"):
        assert_refused(SIMTRACE, command, store, status=1, saying="no daemon is running")
