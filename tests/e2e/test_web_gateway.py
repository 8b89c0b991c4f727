"""`simtrace web`, with the real daemon behind it and a WebSocket client in front."""

import os
import signal
import ssl
from contextlib import ExitStack, suppress

import msgpack
import pytest

from harness import ROOT, is_running, query, run, scalar, simtrace, simtrace_json, wait_for
from protocol_client import UNSEQUENCED, Action, Disconnected
from sealed_client import write_invite
from web_client import Gateway, WebClient

PUBLIC = "https://lab.example.org/play/"
WALK = Action(forward=1)


@pytest.fixture
def web(spawn, store):
    return lambda *flags, **options: Gateway(spawn, store, *flags, **options)


def link(store, name):
    return simtrace("invite", store, name, "--link").stdout.strip()


def invite_in(text):
    return text.partition("#invite=")[2]


def play(client, **fields):
    seat = client.join(**fields)
    seat.step(WALK, WALK, WALK)
    closed = seat.abort()
    assert (closed["code"], closed["frame_count"]) == ("saved", 3)
    return closed["episode_id"]


def refusal(gateway, invite):
    with WebClient(gateway, invite) as client:
        assert not client.welcome
        return client.wait_disconnected()["code"]


def make_certificate(folder, name):
    files = folder / f"{name}.crt", folder / f"{name}.key"
    run(
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"),
        *("-out", files[0], "-keyout", files[1]),
    )
    return files


def test_only_the_page_is_served_and_only_to_its_own_origin(web):
    gateway = web()
    for file in (ROOT / "client/web/page").glob("*.*"):
        response = gateway.request("/" if file.name == "index.html" else f"/{file.name}?seed=1")
        assert (response.status, response.body) == (200, file.read_bytes())
        assert file.suffix.replace(".js", ".javascript")[1:] in response.headers["Content-Type"]
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert response.headers["Referrer-Policy"] == "no-referrer"
    for path in ("/simtrace.db", "/invites.json", "/../Makefile", "//etc/passwd", "/play"):
        assert gateway.request(path).status in (403, 404)
    assert gateway.request(method="POST").status == 405
    assert gateway.request(Host="rebound.example").status == 403
    assert gateway.request(Host="127.0.0.1.rebound.example").status == 403
    for header in ("X-Forwarded-For", "X-Real-IP", "Forwarded"):
        assert b"--url" in gateway.request(**{header: "192.0.2.1"}).body
    assert gateway.request(Upgrade="h2c", Connection="Upgrade").status == 403

    for wrong in (
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Origin": None},
        {"Origin": "http://rebound.example", "Host": "rebound.example"},
        {"path": "other"},
        {"protocol": "epoll"},
    ):
        with WebClient(gateway, **wrong) as client:
            assert client.status == 403, wrong
    with WebClient(gateway, Origin="http://localhost:9", Host="localhost:9") as tunnelled:
        assert tunnelled.welcome


def test_a_loopback_gateway_records_with_its_flags_and_with_or_without_a_link(web, store):
    gateway = web("--scenario", "arena", "--tag", "web", "--size", "32x16")
    with WebClient(gateway) as client:
        assert client.welcome["scenario"] == "arena"
        play(client, match_size=1)
    address = link(store, "player1")
    assert address.startswith(gateway.url + "#invite=simtrace1")
    with WebClient(gateway, invite_in(address)) as client:
        play(client, scenario="range", tag="own")
        seat = client.join(scenario="range", pace="realtime")
        seat.act(WALK)
        seat.wait_frame(0)
        seat.act(*[Action(right=1)] * 60, channel=UNSEQUENCED)
        client.wait(lambda: seat.latest.early_frames > 0)
        assert client.channels == {0, 1}

        daemon = simtrace_json("status", store)["pid"]
        gateway.stop()
        assert client.wait_disconnected()["code"] == "stopping"
        assert seat.closed["code"] == "saved"
    assert not is_running(daemon)
    rows = query(store, "SELECT client_name, scenario, tag FROM episodes ORDER BY started_utc")
    assert [tuple(row.values()) for row in rows] == [
        ("", "arena", "web"),
        ("player1", "range", "own"),
        ("player1", "range", "web"),
    ]
    image = store / scalar(store, "SELECT rgb_path FROM captures LIMIT 1")
    assert image.read_bytes()[16:24] == bytes([0, 0, 0, 32, 0, 0, 0, 16])


def test_a_pause_is_recorded_and_survives_replays_branches_and_exports(web, store, tmp_path):
    with WebClient(web("--no-capture")) as client:
        seat = client.join(pace="realtime", lead=2, mode="human")
        client.send("pause", {"seat": seat.number, "frame": 2})
        seat.act(WALK, WALK)
        client.wait(lambda: seat.messages.count("steps") == 4)  # the latest is repeated
        client.send("actions", [seat.entry(Action(fire=True), WALK)])
        client.send("pause", {"seat": seat.number, "frame": 4})
        episode = seat.abort()["episode_id"]
        branch = client.join(from_episode_id=episode, from_frame=3)
        branch.step(WALK)
        assert branch.abort()["code"] == "saved"
    assert simtrace_json("replay", store, episode)["exact"] == 1
    simtrace("export", "episodes", store, tmp_path / "folders", "--all")
    simtrace("export", "bundle", store, tmp_path / "bundle", "--all")
    simtrace("import", tmp_path / "copy", tmp_path / "bundle")
    for source in (store, tmp_path / "folders", tmp_path / "copy"):
        simtrace("validate", source)
    pauses = query(tmp_path / "copy", "SELECT sim_frame, data FROM events WHERE event = 'pause'")
    assert len(pauses) == 3 and pauses == [{**pauses[0], "sim_frame": 2}] * 3


def test_behind_a_proxy_nobody_gets_in_without_an_invite(web, store, tmp_path):
    gateway = web("--url", "https://Lab.example.org:443/play", "--no-capture")
    assert gateway.url == PUBLIC and gateway.announcement["requires_invites"]
    address = link(store, "player1")
    assert address.startswith(PUBLIC + "#invite=")
    invite = invite_in(address)
    foreign = simtrace("invite", tmp_path / "other", "player1").stdout

    assert refusal(gateway, "") == "invite_required"
    assert refusal(gateway, " ") == refusal(gateway, invite[:-1]) == "bad_invite"
    assert refusal(gateway, foreign) == "wrong_server"
    with WebClient(gateway, invite, Origin=f"http://{gateway.address}") as client:
        assert client.status == 403
    with WebClient(gateway, invite, Host="lab.example.org", Forwarded="for=192.0.2.1") as client:
        play(client)
        simtrace("revoke", store, "player1")
        assert client.wait_disconnected()["code"] == "not_invited"
    assert refusal(gateway, invite) == "not_invited"

    kept = gateway.stop().encode() + b"".join(f.read_bytes() for f in store.glob("*.*"))
    assert b"player1" in kept and b"192.0.2.1" not in kept and invite.encode() not in kept


def test_tls_of_its_own_in_front_of_a_daemon_that_requires_invites(web, gated, store, tmp_path):
    assert refusal(web(), "") == "invite_required"
    certificate, key = make_certificate(tmp_path, "own")
    gateway = web(
        "--cert", certificate, "--key", key, tls=ssl.create_default_context(cafile=certificate)
    )
    assert gateway.url == f"https://{gateway.address}/"
    assert gateway.request("/absent").status == 404
    assert refusal(gateway, "") == "invite_required"

    with WebClient(gateway, invite_in(link(store, "player"))) as client:
        play(client)
    gateway.tls = None
    with pytest.raises(OSError):
        gateway.request()


def test_more_may_come_at_once_than_the_daemon_lets_one_address_handshake(web, gated, store):
    gateway = web()
    invites = [invite_in(link(store, f"player{i}")) for i in range(2)]
    with ExitStack() as stack:
        crowd = [stack.enter_context(WebClient(gateway, None)) for _ in range(80)]
        os.kill(gateway.process.pid, signal.SIGSTOP)
        for i, client in enumerate(crowd):
            client.send_frame(invites[i % 2])
            client.send("hello", {"protocol": 1})
        os.kill(gateway.process.pid, signal.SIGCONT)
        for client in crowd:
            client.wait(lambda client=client: client.welcome)
        play(crowd[-1])


def test_a_crowd_of_idle_connections_pushes_out_only_its_own(web):
    gateway = web("--no-capture")
    with ExitStack() as stack:
        slow = stack.enter_context(gateway.open_socket())
        idle = [stack.enter_context(gateway.open_socket("127.0.0.2")) for _ in range(300)]
        assert idle[0].recv(1) == b""
        slow.sendall(b"HEAD / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert slow.recv(12) == b"HTTP/1.1 200"


def test_made_up_links_use_none_of_the_handshakes_that_all_players_share(web, start_daemon, store):
    daemon = start_daemon("--no-capture")
    gateway = web("--url", PUBLIC)
    with WebClient(gateway, invite_in(link(store, "player1"))) as client:
        assert client.welcome
    os.kill(daemon.process.pid, signal.SIGSTOP)  # so only the gateway can answer
    try:
        made_up = write_invite(bytes(range(32)), bytes(range(32)), "")
        with WebClient(gateway, made_up) as client:
            assert client.goodbye["code"] == "wrong_server"
    finally:
        os.kill(daemon.process.pid, signal.SIGCONT)

    daemon.stop()
    (store / "invites.json").unlink()
    start_daemon("--no-capture")
    invite = invite_in(link(store, "player1"))
    wait_for(lambda: plays(gateway, invite))


def test_a_full_gateway_says_so_until_someone_leaves(web):
    gateway = web("--no-capture")
    with ExitStack() as stack:
        players = [stack.enter_context(WebClient(gateway)) for _ in range(256)]
        assert all(player.welcome for player in players)
        assert refusal(gateway, "") == "full"
        players[0].close()
        wait_for(lambda: plays(gateway))


def test_wrong_calls_are_explained_and_make_no_store(store, tmp_path):
    certificate, key = make_certificate(tmp_path, "own")
    _, other_key = make_certificate(tmp_path, "other")
    for flags, words in [
        (["--listen", "0.0.0.0:0"], "needs TLS"),
        (["--listen", "0.0.0.0:0", "--url", PUBLIC], "needs TLS"),
        (["--listen", "0.0.0.0:0", "--cert", certificate, "--key", key], "by which name"),
        (["--url", "http://lab.example.org/"], "Use https"),
        (["--url", "http://localhost/"], "begins with https"),
        (["--url", "https://lab.example.org/#x"], "must be https://HOST"),
        (["--cert", certificate], "go together"),
        (["--cert", tmp_path / "absent", "--key", key], "cannot read"),
        (["--cert", key, "--key", certificate], "holds no certificate"),
        (["--cert", certificate, "--key", other_key], "certificate's own"),
        (["--size", "1x1"], "--size takes"),
    ]:
        assert words in simtrace("web", store, "--listen", "127.0.0.1:0", *flags, status=2).stderr
    assert "simtrace web" in simtrace("invite", store, "player1", "--link", status=2).stderr
    assert not store.exists()


def test_a_page_that_breaks_the_rules_or_the_limits_harms_only_itself(web):
    gateway = web("--no-capture")
    hello = b"\0" + msgpack.packb(["hello", {"protocol": 1}])
    with ExitStack() as stack:
        player = stack.enter_context(WebClient(gateway, hello=False))
        player.send_frame(hello[:1], hello[1:5], hello[5:])
        player.wait(lambda: player.welcome)
        idle = [stack.enter_context(gateway.open_socket()) for _ in range(257)]
        assert idle[0].recv(1) == b""

        silent = stack.enter_context(WebClient(gateway, hello=False))
        for messages, code in [
            ([hello], "out_of_order"),
            (["", ""], "out_of_order"),
            (["x" * 1025], "too_large"),
            (["", b""], "bad_message"),
            (["", b"\2" + hello[1:]], "bad_message"),
            (["", hello, b"\0\xc1"], "bad_message"),
            (["", bytes(64 * 1024 + 2)], "too_large"),
        ]:
            with WebClient(gateway, None) as client:
                for message in messages:
                    client.send_frame(message)
                assert client.wait_disconnected()["code"] == code
        assert "in time" in silent.wait_disconnected()["message"]
        play(player)


def test_it_outlives_a_daemon_and_a_seat_outlives_it(web, start_daemon, store):
    daemon = start_daemon("--no-capture", "--grace", 3600)
    gateway = web()
    with WebClient(gateway) as client:
        seat = client.join()
        seat.step(WALK)
        gateway.stop()
        assert client.wait_disconnected() is None
    gateway = web()
    with WebClient(gateway) as client:
        assert client.resume(seat.joined["token"]).latest.frame == 0
        daemon.kill()
        assert client.wait_disconnected() is None
    with WebClient(gateway) as client:
        assert (client.welcome, client.wait_disconnected()) == (None, None)
    start_daemon("--no-capture")
    wait_for(lambda: plays(gateway))


def plays(gateway, invite=""):
    with WebClient(gateway, invite) as client, suppress(Disconnected):
        return client.welcome and play(client)


def test_a_private_daemon_that_dies_is_started_again_with_the_scenario(web, store, tmp_path):
    simtrace("scenario", "new", tmp_path / "mine")
    gateway = web("--scenario", tmp_path / "mine", "--no-capture")
    os.kill(simtrace_json("status", store)["pid"], signal.SIGKILL)
    episode = wait_for(lambda: plays(gateway))
    assert scalar(store, "SELECT scenario FROM episodes WHERE episode_id = ?", episode) == "mine"


def test_attaching_to_a_store_that_does_not_exist_says_how_to_start_one(tmp_path):
    result = simtrace("web", tmp_path / "absent", "--attach", "--listen", "127.0.0.1:0", status=1)
    assert f"simtraced {tmp_path / 'absent'}" in result.stderr
