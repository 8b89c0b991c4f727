"""invite, invites and revoke, and what a person with the right or the wrong invite is told."""

import json
import stat
import subprocess
from pathlib import Path

import pytest

from harness import (
    PATIENCE_S,
    SIMTRACE,
    SIMTRACED,
    Daemon,
    query,
    run,
    scalar,
    simtrace,
    simtrace_json,
    wait_for,
)
from protocol_client import Action, Client, Disconnected
from relay import Relay
from sealed_client import SealedClient, read_invite, write_invite

WALK = Action(forward=1)


def bots(invite, *flags, status=0):
    return simtrace("bots", "--invite", invite, "--episodes", 1, *flags, status=status)


def names(store):
    return [entry["name"] for entry in simtrace_json("invites", store)]


def test_an_invite_alone_is_enough_and_names_the_episodes(gated, invite, store):
    simtrace("bots", "--invite", invite("pläyer 1"), "--episodes", 3)
    simtrace("collect", store, "--episodes", 3, "--no-capture")
    sql = "SELECT client_name, COUNT(*) AS n FROM episodes WHERE end_reason = 'goal' GROUP BY 1"
    assert query(store, sql) == [
        {"client_name": "bot", "n": 3},
        {"client_name": "pläyer 1", "n": 3},
    ]
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 6
    assert "by invite only" in simtrace("status", store).stdout


def test_invites_and_revocations_outlast_the_daemon(start_daemon, invite, store):
    kept, withdrawn = invite("kept", "--address", "lab.invalid:7430"), invite("withdrawn")
    assert read_invite(withdrawn.read_text())[2] == "lab.invalid:7430"
    simtrace("revoke", store, "withdrawn")
    assert names(store) == ["kept"]
    renewed = invite("withdrawn")
    server = ("--server", start_daemon("--require-invites", "--no-capture").address)
    bots(kept, *server)
    bots(renewed, *server)
    assert "Ask the server's owner for a new one" in bots(withdrawn, *server, status=1).stderr
    assert scalar(store, "SELECT COUNT(*) FROM episodes") == 2


def test_invites_made_at_the_same_time_are_all_kept(gated, spawn, store):
    people = [f"player{n}" for n in range(10)]
    for process in [spawn(SIMTRACE, "invite", store, name) for name in people]:
        assert process.wait(PATIENCE_S) == 0
    gated.stop()
    assert sorted(names(store)) == ["first", *people]


def test_revoking_cuts_one_person_off_and_keeps_their_episodes(gated, invite, store):
    leaver = invite("leaver")
    with SealedClient(leaver) as away:
        away.join().step(*[WALK] * 2)
    wait_for(lambda: gated.status()["seats"]["away"])
    with (
        SealedClient(leaver) as playing,
        SealedClient(leaver, hello=False) as arriving,
        SealedClient(invite("stayer")) as stayer,
    ):
        seat, other = playing.join(), stayer.join()
        seat.step(*[WALK] * 3)
        assert simtrace_json("invites", store)[1] == {
            "name": "leaver",
            "watch": False,
            "seats": 128,
            "connections": 1,
            "playing": 2,
        }
        assert simtrace_json("revoke", store, "leaver")["episodes_ended"] == 2
        seat.act(WALK)
        arriving.send("hello", {"protocol": 1})
        for client in (playing, arriving):
            assert client.wait_disconnected()["code"] == "not_invited"
        assert other.step(WALK).frame == 0
    gated.stop()
    sql = "SELECT frame_count, status, end_reason FROM episodes WHERE client_name = 'leaver'"
    assert sorted(tuple(row.values()) for row in query(store, sql)) == [
        (frames, "complete", "manual_abort") for frames in (2, 3)
    ]


def test_a_disk_that_refuses_makes_no_invite_but_still_cuts_off(gated, invite, store):
    leaver = invite("leaver")
    obstacle = store / "invites.json.new"
    obstacle.mkdir()
    failed = simtrace("invite", store, "late", status=1)
    assert failed.stdout == "" and "No invite was made" in failed.stderr
    assert "revoke it again" in simtrace("revoke", store, "leaver", status=1).stderr
    assert "revoked" in bots(leaver, status=1).stderr
    obstacle.rmdir()
    simtrace("revoke", store, "leaver")
    gated.stop()
    assert names(store) == ["first"]


def test_a_token_is_good_only_for_the_person_who_got_it(gated, invite):
    owner = invite("owner")
    with SealedClient(owner) as first, SealedClient(invite("other")) as other:
        seat = first.join()
        assert other.resume(seat.joined["token"]).closed["code"] == "unknown_token"
        assert seat.step(WALK).frame == 0
        with SealedClient(owner) as second:
            assert second.resume(seat.joined["token"]).step(WALK).frame == 1


def test_only_an_invite_to_watch_may_follow_others(gated, invite):
    with (
        SealedClient(invite("player")) as player,
        SealedClient(invite("coach", "--watch")) as coach,
    ):
        seat = player.join()
        assert player.request("follow").wait_closed()["code"] == "forbidden"
        followed = coach.request("follow")
        assert coach.wait(lambda: followed.joined)["episode_id"] == seat.joined["episode_id"]


def test_an_invites_seats_are_counted_over_all_its_connections(gated, invite):
    pair = invite("pair", "--seats", 2)
    with SealedClient(pair) as away:
        away.join()
    with SealedClient(pair) as client:
        seat, refusal = client.join(), client.join().closed
        assert refusal["code"] == "full" and "--seats" in refusal["message"]
        seat.abort()
        assert client.join().latest
    assert "only 2 seats for this invite" in bots(pair, "--episodes", 3, status=2).stderr


def test_one_invite_cannot_take_every_connection(gated, invite):
    greedy, clients = invite("greedy"), []
    for _ in range(64):
        clients.append(SealedClient(greedy))
        for client in clients:
            client.poll()
    assert "this invite has too many connections" in bots(greedy, status=1).stderr
    bots(invite("other"))
    for client in clients:
        client.close()


def test_a_full_server_says_so(start_daemon, invite):
    first, second = invite("first"), invite("second")
    daemon = start_daemon("--require-invites", "--no-capture", "--max-seats", 1)
    with SealedClient(first, daemon.address) as client:
        client.join()
        assert "the server is full" in bots(second, "--server", daemon.address, status=1).stderr


def test_each_wrong_credential_says_what_to_do(gated, invite, store, tmp_path):
    text = invite("player").read_text()
    server_key, _, address = read_invite(text)
    elsewhere = simtrace("invite", tmp_path / "other", "player", "--address", address).stdout
    given = tmp_path / "given"
    for content, status, saying in [
        (write_invite(server_key, b"\x55" * 32, address), 1, "the server does not know it"),
        (elsewhere, 1, f"the server at {address} is not the one that made this invite"),
        (write_invite(bytes(32), b"\x55" * 32, address), 2, "Ask for a new invite"),
        (text[:-9], 2, f"the invite in {given} is cut short or mistyped"),
        ("", 2, "holds no invite"),
    ]:
        given.write_text(content)
        assert saying in bots(given, status=status).stderr
    assert "No such file" in bots(tmp_path / "absent", status=2).stderr
    pasted = bots(text.strip(), status=2).stderr
    assert "Save it in a file" in pasted and text[9:30] not in pasted
    bare = simtrace("bots", "--server", address, "--episodes", 1, status=1).stderr
    assert "Ask its owner for one, and give it with --invite FILE" in bare
    assert scalar(store, "SELECT COUNT(*) FROM episodes") == 0


def test_another_version_is_told_to_upgrade(gated, invite):
    with pytest.raises(Disconnected, match=r"protocol 99 .* Upgrade the older"):
        SealedClient(invite("player"), protocol=99)
    with Client(gated.address, hello=False) as client:
        client.send("knock", {"version": 2})
        assert client.wait_disconnected()["code"] == "version"


def test_an_invite_never_falls_back_to_plaintext(start_daemon, tmp_path):
    player = tmp_path / "player.invite"
    player.write_text(simtrace("invite", tmp_path / "other", "player").stdout)
    with Relay(start_daemon("--no-capture").port) as relay:
        assert "takes no invites" in bots(player, "--server", relay.address, status=1).stderr
    sent = b"".join(datagram for _, datagram in relay.delivered)
    assert b"knock" in sent and b"hello" not in sent


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_an_invite_survives_mail_and_editors(gated, invite, encoding):
    path = invite("player")
    word = path.read_text().strip()
    mail = f"Your invite:\r\n>  “{word[:50].upper()}\r\n> {word[50:90]}\u200b {word[90:]}” \r\nBye"
    path.write_bytes(mail.encode(encoding))
    bots(path)


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["invite", "first"], "first already has an invite"),
        (["invite", ""], "the name is empty"),
        (["invite", "two\nlines"], "printable UTF-8"),
        (["invite", "x", "--address", "lab"], "Write HOST:PORT"),
        (["invite", "x", "--address", "0.0.0.0:7430"], "no one can connect"),
        (["revoke", "nobody"], "nobody has no invite"),
    ],
)
def test_a_wrong_call_changes_nothing(invite, store, arguments, saying):
    invite("first")
    before = (store / "invites.json").read_bytes()
    assert saying in simtrace(arguments[0], store, *arguments[1:], status=2).stderr
    assert (store / "invites.json").read_bytes() == before


def test_a_missing_exposed_or_damaged_list_stops_the_daemon_from_starting(invite, store):
    def refusal():
        return run(
            SIMTRACED, store, "--require-invites", "--listen", "127.0.0.1:0", status=2
        ).stderr

    assert f"simtrace invite {store} NAME" in refusal()
    simtrace("revoke", store, "first", status=2)
    assert not store.exists()
    invite("first")
    path = store / "invites.json"
    path.chmod(0o640)
    assert "chmod 600" in refusal()
    path.chmod(0o600)
    damaged = path.read_text()[:60]
    path.write_text(damaged)
    assert "is damaged" in refusal() and damaged[-10:] not in refusal()
    simtrace("invite", store, "second", status=2)
    assert path.read_text() == damaged


def test_beyond_loopback_even_local_peers_need_an_invite(spawn, invite, store):
    # The namespace has no interface but its own loopback.
    isolated = ["unshare", "--user", "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this system does not allow network namespaces")
    player = invite("player", "--address", "127.0.0.1:7430")
    serve = ["sh", "-c", 'ip link set lo up && exec "$@"', "-", SIMTRACED, store, "--no-capture"]
    daemon = Daemon(spawn(*isolated, *serve, "--listen", "0.0.0.0:7430"), store)
    inside = ["nsenter", "-t", daemon.process.pid, "-U", "-n", "--preserve-credentials", SIMTRACE]
    assert "only people with an invite" in run(*inside, "bots", "--episodes", 1, status=1).stderr
    run(*inside, "bots", "--episodes", 1, "--invite", player)
    run(*inside, "collect", store, "--episodes", 1, "--no-capture")
    assert scalar(store, "SELECT COUNT(DISTINCT client_name) FROM episodes") == 2


def unpacked(bundle):
    """The contents of each episode's zstd frame."""
    rest, frames = bundle.read_bytes()[20:], []
    while rest[0]:
        start = 1 + rest[0] + 4
        end = start + int.from_bytes(rest[start - 4 : start], "little")
        frames.append(subprocess.check_output(["zstd", "-d"], input=rest[start:end]))
        rest = rest[end:]
    assert b"player" in b"".join(frames)
    return frames


def test_no_secret_is_in_a_log_an_argument_a_table_or_an_export(
    start_daemon, spawn, store, tmp_path
):
    path = tmp_path / "player.invite"
    with path.open("w") as output:
        subprocess.run([SIMTRACE, "invite", store, "player"], stdout=output, check=True)
    daemon = start_daemon("--require-invites", "--size", "16x9", stderr=subprocess.STDOUT)
    with SealedClient(path, daemon.address) as client:
        seat = client.join()
        seat.step(*[WALK] * 10)
        seat.abort()
    server = ("--server", daemon.address)
    endless = ("--episodes", 1000, "--pace", "realtime", "--no-capture")
    running = [
        spawn(
            SIMTRACE,
            "bots",
            "--invite",
            path,
            *server,
            "--count",
            1,
            *endless,
            stderr=subprocess.STDOUT,
        ),
        spawn(SIMTRACE, "collect", store, "--bots", 1, *endless, stderr=subprocess.STDOUT),
        daemon.process,
    ]
    wait_for(lambda: daemon.status()["seats"]["playing"] == 2)
    pids = [process.pid for process in running] + daemon.status()["capture"]["worker_pids"]
    seen = [Path(f"/proc/{pid}/{f}").read_bytes() for pid in pids for f in ("cmdline", "environ")]
    seen += [json.dumps([daemon.status(), simtrace_json("invites", store)]).encode()]
    daemon.stop()
    seen += [process.communicate(timeout=PATIENCE_S)[0].encode() for process in running]

    out = tmp_path / "out"
    out.mkdir()
    simtrace("export", "bundle", store, out / "bundle")
    simtrace("export", "evidence", store, out / "evidence")
    simtrace("import", out / "copy", store)
    seen += unpacked(out / "bundle")
    for table in query(store, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        seen.append(
            simtrace("sql", store, f"SELECT * FROM {table['name']}", "--csv").stdout.encode()
        )
    listed = store / "invites.json"
    files = [f for folder in (store, out) for f in folder.rglob("*") if f.is_file() and f != listed]
    everything = b"".join(seen + [file.read_bytes() for file in files])

    personal = read_invite(path.read_text())[1]
    servers = bytes.fromhex(json.loads(listed.read_text())["server_secret_key"])
    for secret in (personal, servers, bytes.fromhex(seat.joined["token"])):
        assert secret not in everything and secret.hex().encode() not in everything.lower()
    assert b"simtrace1" not in everything and b"player.invite" in everything
    assert personal.hex() not in listed.read_text()
    assert [stat.S_IMODE(file.stat().st_mode) for file in (listed, path)] == [0o600, 0o600]
