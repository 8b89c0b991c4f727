"""--config and --check, of simtraced and of simtrace web."""

import json
import re
import subprocess

import pytest

from harness import ROOT, SIMTRACE, SIMTRACED, Daemon, run, simtrace
from protocol_client import Client

EXAMPLE = ROOT / "deploy/simtraced.conf"
FOR_ONE_RUN = {"config", "check", "self-test", "describe", "private", "json", "help"}
FOR_ONE_RUN |= {"no-store", "read", "source"}


@pytest.fixture
def conf(tmp_path):
    (tmp_path / "etc").mkdir()
    return tmp_path / "etc/lab.conf"


def test_the_file_names_the_store_and_its_paths_start_from_its_folder(conf, spawn, store):
    simtrace("scenario", "new", conf.parent / "yard")
    simtrace("scenario", "new", conf.parent / "cave")
    text = """# Saved on Windows.
        store = ../runs
        listen = 127.0.0.1:0
        scenario = ./yard
        offer = cave
        Max_Seats = 7  # a comment
        size = 64x36
        tag = "lab #2"
        require-invites = no"""
    conf.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    daemon = Daemon(spawn(SIMTRACED, "--config", conf, cwd="/"), store)
    status = daemon.status()
    assert status["seats"]["max"] == 7 and not status["requires_invites"]
    assert status["defaults"] == {
        "scenario": "yard", "tag": "lab #2", "width": 64, "height": 36, "capture_every": 3,
        "fov_deg": 90,
    }  # fmt: skip
    with Client(daemon.address) as client:
        assert client.join(scenario="cave").joined


@pytest.mark.parametrize(
    ("lines", "flags", "width"),
    [("size = 64x36", ["--no-capture"], 0), ("no-capture = yes", ["--size=32x18"], 32)],
)
def test_flags_win(conf, start_daemon, lines, flags, width):
    conf.write_text(f"store = other\nlisten = 127.0.0.1:1\nmax-seats = 7\ntag = file\n{lines}\n")
    status = start_daemon("--max-seats", 9, "--config", conf, *flags).status()
    assert status["seats"]["max"] == 9 and not (conf.parent / "other").exists()
    assert (status["defaults"]["tag"], status["defaults"]["width"]) == ("file", width)


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("max-seat = 3", "there is no setting 'max-seat'"),
        ("Max_Seats = 0", "max-seats takes a whole number"),
        ("private = yes", "there is no setting 'private'"),
        ("[server]", "not KEY = VALUE"),
        ("store = b", "already set on line 2"),
        ("workers = many", "whole number from 1"),
        ("no-capture = maybe", "yes or no"),
        ("log-level = loud", "error, warning, info or debug"),
        ("size = big", "WxH"),
        ("no-capture = yes\nsize = 64x36", "cannot go with"),
        ("tag = " + "x" * 999, "at most"),
        ("set = vary", "KEY=VALUE"),
        ("scenario = nowhere", "nowhere"),
        ("scenario = nowhere.lua", "etc/nowhere.lua"),
        ("offer = ~/yard", "written out in full"),
        ("offer = yard", "cannot read"),
        ("listen = 7430", "HOST:PORT"),
        ("listen = 0.0.0.0:7430", "needs an invite"),
        ("require-invites = yes", "needs an invite"),
        ("metrics = 0.0.0.0:9430", "only for loopback"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_its_line(conf, line, saying):
    conf.write_text(f"# Ours.\nstore = runs\n\n{line}\n")
    complaint = run(SIMTRACED, "--config", conf, "--check", status=2).stderr
    assert complaint.startswith(f"simtraced: {conf}:4: ") and saying in complaint


def test_a_missing_file_or_store_is_named(conf):
    assert f"cannot read {conf}" in run(SIMTRACED, "--config", conf, status=2).stderr
    conf.write_text("workers = 1\n")
    assert "Add the line: store = " in run(SIMTRACED, "--config", conf, status=2).stderr


def test_a_check_builds_the_scenario_but_takes_neither_store_nor_port(conf, start_daemon, store):
    daemon = start_daemon("--no-capture")
    for name in (store, "new"):
        conf.write_text(f"store = {name}\nlisten = {daemon.address}\n")
        assert run(SIMTRACED, "--config", conf, "--check").stdout == f"{conf} is in order\n"
    assert not (conf.parent / "new").exists() and daemon.status()

    (conf.parent / "bad.lua").write_text("\nfunction Build(\n")
    conf.write_text("store = runs\nscenario = bad.lua\n")
    assert "bad.lua:3" in run(SIMTRACED, "--config", conf, "--check", status=2).stderr


def test_the_example_has_every_flag_and_each_of_its_lines_works(conf):
    run(SIMTRACED, conf.parent / "runs", "--config", EXAMPLE, "--check")
    flags = re.findall(r"^  --(\S+)", run(SIMTRACED, "--help").stdout, re.MULTILINE)
    lines = dict(re.findall(r"^#([a-z-]+) = (.*)", EXAMPLE.read_text(), re.MULTILINE))
    assert set(lines) == set(flags) - FOR_ONE_RUN
    simtrace("scenario", "new", conf.parent / "yard")
    lines |= {"store": "runs", "offer": "yard"}
    conf.write_text("".join(f"{key} = {value}\n" for key, value in lines.items()))
    run(SIMTRACED, "--config", conf, "--check")


def test_the_gateway_reads_a_file_too(conf, spawn, store):
    simtrace("web", "--config", ROOT / "deploy/simtrace-web.conf", "--check")
    conf.write_text("store = ../runs\ncert = cert.pem\n")
    complaint = simtrace("web", "--config", conf, "--check", status=2).stderr
    assert f"{conf}:2: cannot read {conf.parent}/cert.pem" in complaint

    conf.write_text(
        "store = ../runs\nlisten = 127.0.0.1:0\nurl = https://lab.example.org/\nlog-format = json"
    )
    gateway = spawn(SIMTRACE, "web", "--config", conf, stderr=subprocess.PIPE)
    assert gateway.stdout.readline() == "Play at https://lab.example.org/\n"
    assert "needs a link" in json.loads(gateway.stderr.readline())["message"]
    simtrace("status", store)
