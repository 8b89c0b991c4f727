"""`telemetry fetch`. Every call goes through `Pubg.command`, and so to mocks on loopback."""

import gzip
import hashlib
import json
import os
import signal
import subprocess

import pytest

from harness import BUILD, PATIENCE_S, SIMTRACE, run, simtrace
from pubg_match import MATCH_ID, PLAYERS, assert_names_nobody, expected_combat, make_match
from pubg_mock import Answer, MockHost, make_certificate

KEY = "made.up.key-0123"
NAME = next(iter(PLAYERS))
BY_NAME, BY_ID = ("--player-name", NAME), ("--match-id", MATCH_ID)
PLAYER_PATH = f"/shards/steam/players?filter%5BplayerNames%5D={NAME}"
MATCH_PATH = f"/shards/steam/matches/{MATCH_ID}"
FILE_PATH = f"/2026/{MATCH_ID}-telemetry.json"
EVENTS = make_match()
PACKED = gzip.compress(json.dumps(EVENTS).encode())


def document(value):
    return Answer(200, gzip.compress(json.dumps(value).encode()), {"Content-Encoding": "gzip"})


def player_with(*match_ids):
    matches = [{"type": "match", "id": id} for id in match_ids]
    return document({"data": [{"relationships": {"matches": {"data": matches}}}]})


def match_at(url):
    asset = {"type": "asset", "attributes": {"URL": url}}
    return document({"included": [{"type": "participant", "attributes": {}}, asset]})


def redirect(url):
    return Answer(302, b"moved", {"Location": url})


def limited(seconds):
    """From a server whose clock is years ahead."""
    headers = {"Date": "Fri, 01 Jan 2100 00:00:00 GMT", "X-RateLimit-Reset": 4102444800 + seconds}
    return Answer(429, b"slow down", headers)


class Pubg:
    def __init__(self, api, files, certificate, folder):
        self.api, self.files, self.certificate, self.folder = api, files, certificate, folder
        self.raw = folder / "pubg-raw" / f"{MATCH_ID}.telemetry"
        api.answers[PLAYER_PATH] = [player_with(MATCH_ID, "older")]
        api.answers[MATCH_PATH] = [match_at(files.url + FILE_PATH)]
        files.answers[FILE_PATH] = [Answer(200, PACKED, {"Content-Encoding": "gzip"})]

    def command(self, *arguments):
        mock = f"{self.api.port},{self.files.port},{self.certificate}"
        return (SIMTRACE, "telemetry", "fetch", f"--mock={mock}", *arguments)

    def options(self, key=KEY):
        names = [name for name in os.environ if not name.lower().endswith(("_proxy", "_api_key"))]
        environment = {name: os.environ[name] for name in names}
        if key is not None:
            environment["PUBG_API_KEY"] = key
        return {"env": environment, "cwd": self.folder, "umask": 0}

    def fetch(self, *arguments, status=0, key=KEY):
        result = run(*self.command(*arguments), status=status, **self.options(key))
        printed = result.stdout + result.stderr
        assert_names_nobody(printed.replace("https://127.0.0.1", ""))
        assert KEY not in printed
        assert not any(KEY.encode() in path.read_bytes() for path in self.written())
        assert KEY not in str(self.files.requests)
        return result

    def refusal(self, *arguments, status=1, key=KEY):
        result = self.fetch(*arguments, "--output", "out.json", status=status, key=key)
        assert result.stdout == ""
        assert {path.name for path in self.written()} <= {".gitignore"}
        return result.stderr

    def written(self):
        return [path for path in self.folder.rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def pubg(certificate, tmp_path):
    with MockHost(certificate) as api, MockHost(certificate) as files:
        yield Pubg(api, files, certificate, tmp_path)


def test_a_players_latest_match_is_kept_privately_and_summarised(pubg):
    aggregate = json.loads(pubg.fetch(*BY_NAME, "--output", "out.json").stdout)
    assert aggregate == json.loads((pubg.folder / "out.json").read_text())
    assert aggregate["combat"] == expected_combat(EVENTS)
    url_hash = hashlib.sha256((pubg.files.url + FILE_PATH).encode()).hexdigest()
    assert aggregate["provenance"]["source_url_sha256"] == url_hash

    assert pubg.raw.read_bytes() == PACKED
    assert [path.stat().st_mode & 0o777 for path in (pubg.raw, pubg.raw.parent)] == [0o600, 0o700]
    assert (pubg.raw.parent / ".gitignore").read_text() == "*\n"
    aggregate["provenance"]["source_url_sha256"] = None
    assert json.loads(simtrace("telemetry", "summarize", pubg.raw, *BY_ID).stdout) == aggregate

    sent = [
        (path, sent["Accept"], sent.get("Authorization")) for path, sent, _ in pubg.api.requests
    ]
    assert sent == [
        (PLAYER_PATH, "application/vnd.api+json", f"Bearer {KEY}"),
        (MATCH_PATH, "application/vnd.api+json", None),
    ]


def test_a_match_id_needs_no_key_and_may_be_fetched_again(pubg):
    pubg.api.answers[MATCH_PATH.replace("steam", "kakao")] = pubg.api.answers.pop(MATCH_PATH)
    raw = pubg.folder / pubg.raw.name
    raw.write_text("an earlier download, which anyone could read")
    pubg.fetch(*BY_ID, "--platform", "kakao", "--raw-dir", ".", key=None)
    assert pubg.written() == [raw] and raw.stat().st_mode & 0o777 == 0o600

    pubg.files.answers[FILE_PATH] = [Answer(200, b"[{")]
    pubg.fetch(*BY_ID, "--platform", "kakao", "--raw-dir", ".", status=2)
    assert raw.read_bytes() == PACKED


@pytest.mark.parametrize(
    ("arguments", "key", "saying"),
    [
        (BY_NAME, None, "needs an API key. Put yours in PUBG_API_KEY"),
        (BY_NAME, "", "needs an API key"),
        (BY_NAME, KEY + "\r\n", "Set it to the key alone"),
        ((), KEY, "either --match-id ID or --player-name NAME"),
        ((*BY_NAME, *BY_ID), KEY, "either --match-id ID or --player-name NAME"),
        (("--match-id", "../players"), KEY, "--match-id takes"),
        (("--player-name", "one,two"), KEY, "--player-name takes one name"),
        ((*BY_ID, "--platform", "steam/x"), KEY, "--platform takes"),
        ((*BY_ID, "--raw-dir", ""), KEY, "--raw-dir needs"),
        ((*BY_ID, "--raw-dir", __file__), KEY, "Not a directory"),
        ((*BY_ID, "--mock", "127.0.0.2:1,1,a"), KEY, "--mock takes"),
        ((*BY_ID, "--mock", ""), KEY, "--mock takes"),
        ((*BY_ID, "--frobnicate"), KEY, "unknown option --frobnicate"),
    ],
)
def test_a_wrong_call_is_refused_before_any_connection(pubg, arguments, key, saying):
    assert saying in pubg.refusal(*arguments, status=2, key=key)
    assert pubg.api.connections == pubg.files.connections == 0


def test_an_output_that_cannot_be_written_is_refused_before_any_connection(pubg):
    assert "left as it is" in pubg.fetch(*BY_ID, "--output", pubg.certificate, status=2).stderr
    assert pubg.api.connections == 0


@pytest.mark.parametrize(
    ("arguments", "path", "answer", "saying"),
    [
        (BY_NAME, PLAYER_PATH, Answer(401, KEY.encode()), "refused the key (401)"),
        (BY_NAME, PLAYER_PATH, Answer(404), "no such player (404)"),
        (BY_NAME, PLAYER_PATH, player_with(), "has no recent match"),
        (BY_NAME, PLAYER_PATH, player_with("../outside"), "holds no match id"),
        (BY_NAME, PLAYER_PATH, Answer(200, b"<html>"), "is not JSON"),
        (BY_NAME, PLAYER_PATH, Answer(), "is not JSON"),
        (BY_NAME, PLAYER_PATH, document(" " * 5_000_000), "more than 4 MB"),
        (BY_NAME, PLAYER_PATH, limited(3600), "Try again in 3600 s"),
        (BY_NAME, MATCH_PATH, Answer(404), "latest match has expired"),
        (BY_ID, MATCH_PATH, Answer(404), "no such match (404)"),
        (BY_ID, MATCH_PATH, Answer(503), "HTTP status 503"),
        (BY_ID, MATCH_PATH, document({"included": None}), "lists no telemetry"),
        (BY_ID, FILE_PATH, Answer(403), "telemetry has expired (403)"),
        (BY_ID, FILE_PATH, Answer(404), "telemetry has expired (404)"),
        (
            BY_ID,
            FILE_PATH,
            Answer(200, b"[]", {"Content-Length": 9}),
            "request to 127.0.0.1 failed",
        ),
        (BY_ID, FILE_PATH, redirect(FILE_PATH), "redirected more than 5 times"),
        (BY_ID, FILE_PATH, Answer(302), "refusing an address"),
    ],
)
def test_each_failure_has_its_own_message(pubg, arguments, path, answer, saying):
    (pubg.files if path == FILE_PATH else pubg.api).answers[path] = [answer]
    assert saying in pubg.refusal(*arguments)


def test_a_cut_download_gives_the_offset_and_is_not_kept(pubg):
    pubg.files.answers[FILE_PATH] = [Answer(200, PACKED[:500])]
    assert "the download: byte 500: " in pubg.refusal(*BY_ID, status=2)


def test_a_redirect_within_the_host_is_followed(pubg):
    pubg.files.answers["/moved"] = pubg.files.answers[FILE_PATH]
    pubg.files.answers[FILE_PATH] = [redirect("/moved")]
    pubg.fetch(*BY_ID)
    assert pubg.raw.read_bytes() == PACKED


def test_telemetry_comes_only_over_https_from_its_own_host(pubg, certificate):
    port = pubg.files.port
    with MockHost(certificate) as other_port, MockHost(certificate, "127.0.0.2", port) as other:
        for url in (
            other.url,
            other_port.url,
            f"https://127.0.0.1:{port}@127.0.0.2:{port}",
            f"http://127.0.0.1:{port}",
            f"file://{pubg.folder}",
        ):
            for first_url, answer in [(url, Answer()), (pubg.files.url, redirect(url + FILE_PATH))]:
                pubg.api.answers[MATCH_PATH] = [match_at(first_url + FILE_PATH)]
                pubg.files.answers[FILE_PATH] = [answer]
                assert "refusing an address" in pubg.refusal(*BY_ID)
    assert other.connections == other_port.connections == 0
    assert pubg.files.connections == len(pubg.files.requests) == 5


def test_the_key_does_not_follow_a_redirect_to_another_host(pubg):
    pubg.api.answers[PLAYER_PATH] = [redirect(pubg.files.url + PLAYER_PATH)]
    assert "refusing an address" in pubg.refusal(*BY_NAME)
    assert pubg.files.connections == 0


def test_the_key_is_not_sent_to_a_host_with_the_wrong_certificate(pubg, tmp_path_factory):
    pubg.certificate = make_certificate(tmp_path_factory.mktemp("other"))
    assert "certificate" in pubg.refusal(*BY_NAME)
    assert (pubg.api.connections, pubg.api.requests) == (1, [])


def test_it_waits_as_long_as_a_rate_limit_says(pubg):
    pubg.api.answers[PLAYER_PATH].insert(0, limited(2))
    assert "Waiting 2 s" in pubg.fetch(*BY_NAME).stderr
    (_, _, refused_at), (_, _, repeated_at), _ = pubg.api.requests
    assert repeated_at - refused_at >= 2


def test_it_gives_up_after_three_waits(pubg):
    pubg.api.answers[PLAYER_PATH] = [limited(-9), Answer(429, headers={"Retry-After": 1})]
    assert "after 3 waits" in pubg.refusal(*BY_NAME)
    assert len(pubg.api.requests) == 4


def test_ctrl_c_ends_a_wait_and_leaves_nothing(pubg, spawn):
    pubg.files.answers[FILE_PATH] = [Answer(429)]
    command = pubg.command(*BY_ID, "--output", "out.json")
    process = spawn(*command, stderr=subprocess.PIPE, **pubg.options())
    assert "Waiting 60 s" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 1
    assert len(pubg.files.requests) == 1
    assert [path.name for path in pubg.folder.rglob("*")] == ["pubg-raw", ".gitignore"]


def test_only_the_fetcher_links_libcurl(pubg):
    assert "Example:\n  simtrace telemetry fetch" in pubg.fetch("--help").stdout
    assert "libcurl" in run("ldd", BUILD / "bin/simtrace-fetch").stdout
    for name in ("bin/simtrace", "bin/simtraced", "bin/simtrace-capture", "lib/libsimtrace.so"):
        assert "libcurl" not in run("ldd", BUILD / name).stdout, name
