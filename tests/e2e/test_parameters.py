"""A scenario's parameters, on each path by which they come. test_param_rules.c has the details."""

import json
import re

import pytest

from harness import SIMTRACED, query, run, scalar, simtrace, simtrace_json, wait_for
from protocol_client import Action, Client
from web_client import Gateway, WebClient

WORLDS = ["arena", "maze", "movers", "playroom", "range"]
TASKS = ["forage", "house", "keys", "recall", "relay", "stack", "survive"]
RELEASED = ["arena", "maze", "movers", "range"]
WORLD = """%s
function Build(World, seed, params)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(0.1)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(900, 900, 20) }
  %s
end
"""
DECLARED = """Params = {
  count = { Default = 3, Min = 1, Max = 5, Help = "how many" },
  speed = { Default = 1.0 },
  label = { Default = "7" },
  fog = { Default = true },
}"""


def write_world(folder, head="", body="", **other_scripts):
    for name, text in {"scenario": WORLD % (head, body), **other_scripts}.items():
        path = folder / f"{name}.lua"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(text)
        path.with_suffix(".new").rename(path)
    return folder


def collect(store, scenario, *assignments, flags=(), status=0):
    sets = [word for assignment in assignments for word in ("--set", assignment)]
    words = ["--scenario", scenario, "--episodes", 1, "--no-capture", *sets, *flags]
    return simtrace_json("collect", store, *words, status=status)


def refusal(store, scenario, *assignments):
    return collect(store, scenario, *assignments, status=2)["error"]


def column(store, sql):
    return [next(iter(row.values())) for row in query(store, sql)]


def printed(store):
    return column(store, "SELECT data ->> 'text' FROM events WHERE event = 'log'")


def play(client, **fields):
    """Returns the episode's id."""
    seat = client.join(**fields)
    seat.step(Action())
    return seat.abort()["episode_id"]


def params_of(store, episode_id):
    return json.loads(scalar(store, "SELECT params FROM episodes WHERE episode_id = ?", episode_id))


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        (["szie=8"], "szie is not a parameter of maze. The nearest name is size"),
        (["vray=1"], "The nearest name is vary"),
        (["vary=of"], "vary must be on or off"),
        (["size=11"], "size must be a whole number from 2 to 10"),
        (["size=3", "size=4"], "size is set twice"),
    ],
)
def test_a_wrong_parameter_records_nothing(store, assignments, message):
    assert message in refusal(store, "maze", *assignments)
    assert not store.exists() or scalar(store, "SELECT count(*) FROM episodes") == 0


def test_every_spelling_of_a_value_is_stored_alike_and_resumes(store):
    spellings = [[], ["vary=off"], ["vary=No", "size=4.0"], ["vary=1"], ["vary=ON"]]
    skipped = [
        collect(store, "maze", "seconds=0.1", *each, flags=["--resume"])["skipped"]
        for each in spellings
    ]
    assert skipped == [0, 1, 1, 0, 1]
    assert column(store, "SELECT params FROM episodes ORDER BY params ->> 'vary'") == [
        '{"seconds":0.1,"size":4,"vary":false}',
        '{"seconds":0.1,"size":4,"vary":true}',
    ]
    assert scalar(store, "SELECT count(DISTINCT course_hash) FROM episodes") == 2


def test_resume_refuses_episodes_from_before_a_parameter_was_declared(store, tmp_path):
    world = write_world(tmp_path / "yard", "Params = { a = { Default = 1 } }")
    collect(store, world)
    write_world(world, "Params = { a = { Default = 1 }, b = { Default = 2 } }")
    assert (
        "scenario.lua has changed" in collect(store, world, flags=["--resume"], status=2)["error"]
    )
    for other in ("a=2", "b=3"):
        assert collect(store, world, other, flags=["--resume"])["skipped"] == 0


def test_each_shipped_scenario_keeps_its_default_course_and_takes_seconds(store, start_daemon):
    with Client(start_daemon("--no-capture").address) as client:
        for scenario in RELEASED:
            play(client, scenario=scenario, match_size=1)
    assert column(store, "SELECT course_hash FROM episodes ORDER BY scenario") == [
        "55739a3a436837c2",  # arena, which has gained lamps since the release
        "23da6b96e02278b6",
        "4953b108d7420ca6",
        "5eeda30749072d49",
    ]
    for scenario in WORLDS:
        collect(store, scenario, "seconds=0.5", flags=["--match-size", 1, "--tag", "short"])
    assert column(store, "SELECT frame_count FROM episodes WHERE tag = 'short'") == [15] * 5


def test_scripts_get_each_declared_parameter_with_its_type(store, tmp_path):
    show = """for _, key in ipairs{'count', 'speed', 'label', 'fog'} do
      print(math.type(params[key]) or type(params[key]), params[key], early[key] == params[key])
    end"""
    world = write_world(tmp_path / "yard", DECLARED + "\nlocal early = World:GetParams()", show)
    collect(store, world, "speed=2", "label=1.50", "fog=OFF")
    lines = ["integer\t3", "float\t2.0", "string\t1.50", "boolean\tfalse"]
    assert sorted(printed(store)) == sorted(f"{line}\ttrue" for line in lines)
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 1


def test_a_bad_declaration_is_refused_with_its_file_and_line(store, tmp_path):
    world = write_world(tmp_path / "yard", DECLARED.replace("Default = 1.0", "Defualt = 1.0"))
    assert "scenario.lua:3: Params.speed has the key Defualt" in refusal(store, world)
    assert "scenario.lua:3: " in simtrace("scenario", "show", world, status=2).stderr


def test_a_scenario_that_declares_none_takes_what_any_of_its_scripts_reads(store, tmp_path):
    body = """if seed == 7 then require("lib.rare").build(params) end
      World:SpawnBox{ Location = FVector.new(300, 0, 50), Script = "door.lua" }
      if seed == 8 then require("levels." .. seed) end
      if params.vary and params.vary ~= 0 then print("varied") end"""
    scripts = {
        "lib/rare": "return { build = function(given) print(given.rooms) end }",
        "door": "function OnHit() MyActor:AttachScript('swing.lua') end",
        "swing": "print(World:GetParams().angle) -- not params.hinge",
        "levels/8": "print(World:GetParams().depth)",
        "unrelated": "print(World:GetParams().other)",
    }
    world = write_world(tmp_path / "yard [1]", body=body, **scripts)
    for word in ("off", "NO", "False"):
        collect(store, world, "rooms=2", "angle=90", "depth=1", f"vary={word}")
    assert printed(store) == []
    collect(store, world, "vary=on")
    assert printed(store) == ["varied"]
    for key, nearest in [("vray", "vary"), ("roms", "rooms"), ("angel", "angle")]:
        assert f"The nearest name is {nearest}" in refusal(store, world, f"{key}=1")
    for key in ("hinge", "other", "seed"):
        assert f"{key} is not a parameter" in refusal(store, world, f"{key}=1")


def test_the_template_declares_its_parameters(store, tmp_path):
    simtrace("scenario", "new", tmp_path / "camp")
    collect(store, tmp_path / "camp", "vary=off", "seconds=0.1")
    assert scalar(store, "SELECT params FROM episodes") == '{"seconds":0.1,"vary":false}'


def test_a_join_is_checked_and_the_daemons_own_set_is_for_its_own_scenario(store, start_daemon):
    daemon = start_daemon("--no-capture", "--scenario", "maze", "--set", "size=2")
    with Client(daemon.address) as client:
        for params, message in [
            ('{"szie":3}', "The nearest name is size"),
            ('{"size":true}', "size must be"),
            ('{"size":3,"size":4}', "each key once"),
        ]:
            closed = client.join(params=params).closed
            assert closed["code"] == "invalid" and message in closed["message"]
        own, other = play(client, params='{"vary":"yes"}'), play(client, scenario="range")
    assert params_of(store, own) == {"seconds": 0, "size": 2, "vary": True}
    assert params_of(store, other) == {"seconds": 60, "vary": False}
    bots = ["bots", "--server", daemon.address, "--episodes", 1, "--set", "szie=3"]
    assert "The nearest name is size" in simtrace(*bots, status=2).stderr


@pytest.mark.parametrize("name", ["", "duel"])
def test_seats_that_spell_the_same_values_differently_meet(store, start_daemon, name):
    with Client(start_daemon("--no-capture").address) as client:
        ask = {"scenario": "arena", "pace": "realtime", "match": name}
        first = client.join(**ask, params='{"pawns":3,"vary":1}')
        second = client.join(**ask, params='{"pawns":"3","vary":"On","seconds":60}')
        assert second.joined["match_id"] == first.joined["match_id"]
        assert "vray" in client.join(**ask, params='{"vray":1}').closed["message"]
        if name:
            assert "Ask for the same" in client.join(**ask, params='{"pawns":3}').closed["message"]
            third = client.join(match=name, pace="realtime", params='{"pawns":3.0,"vary":true}')
            assert third.joined["match_id"] == first.joined["match_id"]


def test_a_link_adds_to_the_gateways_parameters_and_is_checked(spawn, store):
    flags = ["--scenario", "maze", "--no-capture", "--set"]
    assert "nearest name is size" in simtrace("web", store, *flags, "szie=2", status=2).stderr
    with WebClient(Gateway(spawn, store, *flags, "size=2")) as client:
        assert "nearest name is vary" in client.join(params='{"vray":1}').closed["message"]
        played = [play(client, params='{"vary":1}'), play(client, scenario="maze")]
        other = play(client, scenario="range")
    assert [params_of(store, episode)["size"] for episode in played] == [2, 2]
    assert "size" not in params_of(store, other)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("vari=1", "vari is not a parameter of .* The nearest name is vary"),
        ("vary = maybe", "vary must be on or off"),
        ("seconds=3", "seconds is set twice"),
    ],
)
@pytest.mark.parametrize("scenario", ["range", "camp/"])
def test_settings_and_study_files_name_the_line(store, tmp_path, scenario, line, message):
    simtrace("scenario", "new", tmp_path / "camp")
    lines = f"scenario = {scenario}\nset = seconds=2\nset = {line}\n"
    (tmp_path / "a.conf").write_text(f"{lines}store = runs\n")
    (tmp_path / "a.study").write_text(f"{lines}seeds = 1\nconsent = May we?\n")
    check = run(SIMTRACED, "--config", tmp_path / "a.conf", "--check", status=2)
    assert re.search(f"a.conf:3: {message}", check.stderr)
    study = simtrace("study", "new", store, tmp_path / "a.study", status=2)
    assert re.search(f"a.study:3: {message}", study.stderr)


def test_a_study_stores_its_parameters_as_an_episode_does(store, tmp_path):
    (tmp_path / "a.study").write_text("set = vary = Off\nseeds = 1\nconsent = May we?\n")
    simtrace("study", "new", store, tmp_path / "a.study")
    assert scalar(store, "SELECT params FROM studies") == '{"seconds":60.0,"vary":false}'


def test_a_saved_declaration_reaches_running_and_new_worlds(store, start_daemon, tmp_path):
    def save(head):
        script = WORLD.replace("0.1", "3600") % (head, "")
        write_world(tmp_path / "yard", scenario=script)

    save("Params = { a = { Default = 1 } }")
    with open(tmp_path / "log", "w") as log:
        daemon = start_daemon("--no-capture", "--scenario", tmp_path / "yard", stderr=log)
    with Client(daemon.address) as client:
        seat = client.join(notes=True)
        seat.step(Action())
        save("""Params = { a = { Default = 2 }, b = { Default = 5 } }
             function BeginPlay() print(World:GetParams().a, World:GetParams().b) end""")
        wait_for(lambda: seat.step(Action()) and any(n["event"] == "log" for n in seat.notes))
        seat.abort()
        assert printed(store) == ["1\t5"]
        assert params_of(store, play(client, params='{"b":6}')) == {"a": 2, "b": 6}

        save("Params = { a = { Default = 3, Max = 2 } }")
        wait_for(lambda: "scenario.lua:1: Params.a has" in (tmp_path / "log").read_text())
        assert params_of(store, play(client)) == {"a": 2, "b": 5}
    assert simtrace_json("replay", store, "--all", "--check")["exact"] == 3


def test_scenario_list_and_show_print_the_parameters(tmp_path):
    listed = {scenario["name"]: scenario for scenario in simtrace_json("scenario", "list")}
    assert list(listed) == sorted(WORLDS + TASKS)
    assert simtrace_json("scenario", "show", "maze") == listed["maze"]
    size = {"type": "integer", "default": 4, "min": 2, "max": 10, "help": "rooms along a side"}
    assert listed["maze"]["parameters"]["size"] == size
    assert "size=4" in simtrace("scenario", "list").stdout

    shown = simtrace("scenario", "show", write_world(tmp_path / "yard", DECLARED)).stdout
    assert shown.splitlines()[2].split() == ["count", "integer", "3", "1", "5", "how", "many"]
    plain = simtrace_json("scenario", "show", write_world(tmp_path / "old", body="print(params.n)"))
    assert (plain["declares_parameters"], list(plain["parameters"])) == (False, ["n"])
    assert "no scenario 'moon'" in simtrace_json("scenario", "show", "moon", status=2)["error"]


def test_tab_completes_scenarios_and_their_parameters():
    def offered(*words):
        answer = simtrace("--complete", "collect", "runs", *words).stdout
        return [line.partition("\t")[0] for line in answer.splitlines()]

    assert offered("--scenario", "m") == ["maze", "movers"]
    assert offered("--scenario", "maze", "--set", "s") == ["seconds=", "size="]
