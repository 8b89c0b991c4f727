"""script run, script new and scenario new, and through them the Lua API of a single script."""

import json
import math

import pytest

from harness import ROOT, simtrace, simtrace_json


@pytest.fixture
def play(tmp_path):
    """Runs the text as a script, beside any other files, and returns the command's JSON."""

    def run(text, *flags, frames=1, status=0, files=None):
        for name, content in {"test.lua": text, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode())
        script = tmp_path / "test.lua"
        return simtrace_json("script", "run", script, "--frames", frames, *flags, status=status)

    return run


@pytest.mark.parametrize("first_line", ["", "local _ENV = ...", "\ufefflocal _ENV = ... -- 회전\r"])
def test_callbacks_come_in_order_and_move_the_actor(play, first_line):
    result = play(
        first_line
        + """
        function BeginPlay() PrintToConsole("begin " .. MyActor:GetName():ToString()) end
        function Tick(dt)
          if GameMode and GameMode:IsGameStarted() then print("tick", World:GetFrame()) end
          MyActor:SetScale(FVector.new(2, 3, 4))
          MyActor:AddWorldLocation(FVector.new(0, 30, 0) * dt)
          MyActor:AddWorldRotation(FQuat.MakeFromEuler(0, 0, 45))
        end
        function EndPlay() PrintToConsole("끝") end
        PrintToConsole("loaded")
        """,
        frames=2,
    )
    assert result["log"] == ["loaded", "begin actor", "tick\t0", "tick\t1", "끝"]
    assert result["location"] == pytest.approx([0, 2, 0])
    assert result["scale"] == [2, 3, 4]
    assert result["rotation"] == pytest.approx([0, 0, math.sqrt(0.5), math.sqrt(0.5)])


def product(a, b):
    (ax, ay, az, aw), (bx, by, bz, bw) = a, b
    return [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by + ay * bw + az * bx - ax * bz,
        aw * bz + az * bw + ax * by - ay * bx,
        aw * bw - ax * bx - ay * by - az * bz,
    ]


def about(axis, degrees):
    half = math.radians(degrees) / 2
    return [math.sin(half) * (axis == i) for i in range(3)] + [math.cos(half)]


def test_euler_angles_compose_as_z_y_x_and_a_world_rotation_comes_last(play):
    result = play("""
        MyActor:SetRotation(FQuat.MakeFromEuler(10, 80, 20))
        MyActor:AddWorldRotation(FVector(35, 0, 0))
    """)
    euler = product(about(2, 20), product(about(1, 80), about(0, 10)))
    assert result["rotation"] == pytest.approx(product(about(0, 35), euler))


def test_vectors_and_quaternions_calculate(play):
    cases = {
        "a + b": (5, 7, 9),
        "a:Add(b)": (5, 7, 9),
        "a - b": (-3, -3, -3),
        "b:Sub(a)": (3, 3, 3),
        "2 * a": (2, 4, 6),
        "a:Mul(2)": (2, 4, 6),
        "a * b": (4, 10, 18),
        "b / 2": (2, 2.5, 3),
        "-a": (-1, -2, -3),
        "FVector.Cross(a, b)": (-3, 6, -3),
        "a:Lerp(b, 0.5)": (2.5, 3.5, 4.5),
        "FVector:new(a:Dot(b), a:SizeSquared(), FVector.New(3, 4, 0):Size())": (32, 14, 5),
        "FVector(0, 0, -7):GetNormalized()": (0, 0, -1),
        "FVector(FVector():Distance(FVector(0, 3, 4)), 0, 0)": (5, 0, 0),
        "turn * a": (-2, 1, 3),
        "turn:Inverse():RotateVector(a)": (2, -1, 3),
        "FQuat():Slerp(turn, 1 / 3):ToEuler()": (0, 0, 30),
        "FQuat.MakeFromEuler(10, -80, 170):ToEuler()": (10, -80, 170),
        "FQuat.MakeFromEuler(0, 90, 40):ToEuler()": (0, 90, 40),
    }
    result = play(
        "local a, b, turn = FVector.new(1, 2, 3), FVector(4, 5, 6), FQuat(0, 0, 1, 1)\n"
        + "".join(f"print(({code}):ToString())\n" for code in cases)
        + "local c = FVector(a) c.Y = 9 print(a.Y, c.Y, a == FVector(1, 2, 3), a == c, turn.X)"
    )
    expected = ["X={:.3f} Y={:.3f} Z={:.3f}".format(*value) for value in cases.values()]
    assert result["log"] == [*expected, "2.0\t9.0\ttrue\tfalse\t0.0"]


def test_a_location_that_was_read_is_a_copy(play):
    assert play("MyActor:GetLocation().X = 5")["location"] == [0, 0, 0]


def test_coroutines_wait_for_frames_seconds_and_conditions(play):
    result = play(
        """
        local function now(what) print(what .. " " .. World:GetFrame()) end
        function BeginPlay()
          StartCoroutine(function(greeting)
            now(greeting)
            coroutine.yield() now("frame")
            coroutine.yield(0.1) now("tenth")
            coroutine.yield(0.5) now("half")
            local asked = 0
            coroutine.yield(function() asked = asked + 1 return asked == 3 end) now("condition")
            StartCoroutine(function() coroutine.yield(0) now("inner") end)
          end, "start")
          local doomed = StartCoroutine(function() coroutine.yield(0.2) now("doomed") end)
          assert(StopCoroutine(doomed) and not StopCoroutine(doomed))
        end
        """,
        frames=30,
    )
    assert result["log"] == [
        "start -1",
        "frame 0",
        "tenth 3",
        "half 18",
        "condition 21",
        "inner 22",
    ]


def test_a_broadcast_passes_over_listeners_that_are_removed_or_added_meanwhile(play):
    result = play("""
        local event, first, second = MulticastDelegate.new()
        first = event:Add(function(n)
          print("first", n)
          assert(event:Remove(first) and event:Remove(second) and not event:Remove(second))
          event:Add(function(n) print("late", n) end)
        end)
        second = event:Add(function(n) print("second", n) end)
        event:Add(function(n) print("third", n) end)
        event:Broadcast(1)
        event:Broadcast(2)
        event:RemoveAll()
        event:Broadcast(3)
    """)
    assert result["log"] == ["first\t1", "third\t1", "third\t2", "late\t2"]


def test_a_single_delegate_has_one_listener_and_returns_its_results(play):
    result = play("""
        local ask = Delegate.new()
        print(ask:IsBound(), ask:Execute())
        ask:Bind(error)
        ask:Bind(function(a, b) return a + b, a * b end)
        print(ask:IsBound(), ask:Execute(3, 4))
        ask:Unbind()
        print(ask:IsBound())
    """)
    assert result["log"] == ["false", "true\t7\t12", "false"]


def test_each_change_of_transform_is_broadcast_at_once(play):
    result = play("""
        MyActor.OnTransformChanged:Add(function(A) print(A == MyActor, A:GetLocation().X) end)
        MyActor:SetLocation(FVector(1, 0, 0)) print("after")
        StartCoroutine(function() coroutine.yield() MyActor:SetScale(2) end)
    """)
    assert result["log"] == ["true\t1.0", "after", "true\t1.0"]


def test_scripts_have_their_own_globals_and_share_modules(play):
    files = {
        "other.lua": 'function BeginPlay() print(mine, math.mine, require("lib/count.lua")()) end',
        "lib/count.lua": "local n = 0 return function() n = n + 1 return n end",
    }
    script = """
        mine, math.mine = 1, 2
        print(require("lib.count")())
        MyActor:AttachScript("lib\\\\..\\\\other.lua")
        MyActor:AttachScript("./other.lua")
    """
    assert play(script, files=files)["log"] == ["1", "nil\tnil\t2"]


def test_a_pawn_walks_turns_and_jumps_by_its_script(play):
    walk = play("function Tick() MyActor:MoveForward(300) end", "--pawn", frames=60)
    assert 1050 < walk["location"][0] < 1200
    assert walk["location"][1:] == pytest.approx([0, 98.15])
    # 2048 cm/s² for one frame, in that very frame.
    step = play("function Tick() MyActor:MoveRight(1) end", "--pawn")
    assert step["location"][1] == pytest.approx(2048 / 900)
    turn = play("function Tick() MyActor:Turn(3) MyActor:Turn(1) end", "--pawn", frames=9)
    assert turn["rotation"] == pytest.approx(about(2, 90))
    assert play("function BeginPlay() MyActor:Jump() end", "--pawn", frames=10)["location"][2] > 200
    look = "MyActor:LookUp(-12) function EndPlay() print(MyActor:GetViewDirection()) end"
    assert play(look, "--pawn")["log"] == ["X=0.866 Y=0.000 Z=0.500"]


def test_a_pawn_is_teleported_and_ends_its_own_episode(play):
    script = """
        function BeginPlay()
          MyActor:SetLocation(FVector(500, -40, 98.15))
          MyActor:SetRotation(FQuat.MakeFromEuler(0, 0, -60))
        end
        function Tick() if World:GetFrame() == 4 then GameMode:EndEpisode(MyActor, "goal") end end
    """
    result = play(script, "--pawn", frames=100)
    assert result["frames"] == 5
    assert result["location"] == pytest.approx([500, -40, 98.15])
    assert result["rotation"] == pytest.approx(about(2, -60))


def test_an_event_keeps_its_values(play):
    (event,) = play("""
        GameMode:RecordEvent("found", { who = MyActor, at = FVector(1, 0.1, 1 / 3),
                                        list = { 1, "a\\n\\"", { true } },
                                        none = {}, large = 1 << 62 })
    """)["events"]
    assert event["event"] == "found"
    data = event["data"]
    assert data.pop("at") == pytest.approx([1, 0.1, 1 / 3])
    assert data == {"who": "actor", "list": [1, 'a\n"', [True]], "none": {}, "large": 1 << 62}


def test_printed_text_is_valid_bounded_and_rationed(play):
    assert play(r'print("a\0b\xff\27") print(("한"):rep(999))')["log"] == ["a?b??", "한" * 341]
    log = play("function Tick() for i = 1, 300 do print(i) end end", frames=2)["log"]
    gap = "(too many lines: some are left out)"
    assert log == [*map(str, range(1, 257)), gap, *map(str, range(1, 17)), gap]


@pytest.mark.parametrize(
    ("code", "saying"),
    [
        ("local x = nil + 1", "arithmetic"),
        ("error({})", ""),
        ("local = 1", "expected"),
        ("while true do pcall(function() while true do end end) end", "budget"),
        ("MyActor:SetLocation(FVector(0 / 0, 0, 0))", "the location has a NaN"),
        ("MyActor:SetLocation(1, 2, 3)", "must be an FVector, not number"),
        ("MyActor.SetLocation(FVector())", "with a colon"),
        ("for _ = 1, 2 do MyActor:AddWorldLocation(FVector(9e6, 0, 0)) end", "from the origin"),
        ("MyActor:SetRotation(FQuat.MakeFromEuler(0, 1 / 0, 0))", "the pitch is infinite"),
        ("MyActor.speed = 1", "its table Data"),
        ("MyActor:Jump()", "Jump"),
        ("FVector().x = 1", "no x"),
        ("World:SpawnBox{ location = FVector() }", "no key location. Write it as Location"),
        ("World:SpawnBox{ Colour = 1 }", "no key Colour. Use Color,"),
        ("World:SpawnMesh{ Mesh = 'a.obj', Size = FVector() }", "no key Size"),
        ("World:SpawnBox{ Size = FVector(1, 0, 1) }", "Size must be greater than zero"),
        ("World:SpawnBox{ Color = { 0, 256, 0 } }", "Color must be from 0 to 255, not 256"),
        ("World:SpawnBox{ Color = 'red' }", "Color must be {red, green, blue}"),
        ("World:SpawnBox{ Checker = 0 / 0 }", "Checker is NaN"),
        ("World:SpawnBox{ Solid = 0 }", "Solid must be true or false"),
        ("World:SpawnBox{ Name = ('n'):rep(48) }", "Name must be 1 to 47 bytes"),
        ("World:SpawnBox{ Texture = 'brick' }", "or bricks, stone"),
        ("World:SpawnBox{ Texture = 'gone.png' }", "gone.png"),
        ("World:SpawnMesh{ Mesh = 'a/../../b.obj' }", "leaves the scenario's folder"),
        ("World:SpawnBox{ Script = 'C:\\\\a.lua' }", "must be relative"),
        ("World:SpawnBox{ Script = 'lib\\new.lua' }", "each backslash twice"),
        ("require('/a')", "must be relative"),
        ("require('absent')", "absent.lua"),
        ("World:SetTimeLimit(5)", "only from Build"),
        ("World:Raycast(FVector(), FVector())", "direction must not be zero"),
        ("GameMode:AddReward(MyActor, 1)", "must be a Pawn, not Actor"),
        ("GameMode:RecordEvent('hit', {})", "SimTrace's own"),
        ("GameMode:RecordEvent('e', { speed = 0 / 0 })", "speed is not a finite number"),
        ("GameMode:RecordEvent('e', { f = print })", "f is a function"),
        ("GameMode:RecordEvent('e', { 1, 2 })", "only strings as keys"),
        ("local t = {} t.t = t GameMode:RecordEvent('e', t)", "nested"),
        ("GameMode:RecordEvent('e', { text = ('x'):rep(5000) })", "4096 bytes"),
        ("for _ = 1, 300 do GameMode:RecordEvent('e') end", "too many events"),
        ("StartCoroutine(function() coroutine.yield('soon') end)", "number of seconds"),
        ("StartCoroutine(function() coroutine.yield() error('late') end)", "late"),
        ("StartCoroutine(function() coroutine.yield(function() error('odd') end) end)", "odd"),
        ("local f f = function() StartCoroutine(f) end f()", ""),
        ("coroutine.yield()", "coroutine"),
        ("MyActor.OnTransformChanged:Add(function(a) a:SetScale(2) end) MyActor:SetScale(2)", ""),
    ],
)
def test_a_mistake_names_its_file_and_line(play, code, saying):
    error = play(f"function Tick()\n{code}\nend", frames=3, status=1)["error"]
    assert error.startswith("test.lua:2: ") and error.count("test.lua") == 1
    assert saying in error


def test_a_failure_in_a_module_names_the_module_and_keeps_the_log(play):
    result = play('print("so far") require("a")', files={"a.lua": '\n\nrequire("a")'}, status=1)
    assert result["log"] == ["so far"]
    assert result["error"] == "a.lua:3: a.lua is required while it is still loading"


def test_a_script_that_hoards_memory_is_halted(play):
    script = "local t = {} function Tick() for _ = 1, 9000 do t[#t + 1] = {} end end"
    error = play(script, frames=1000, status=1)["error"]
    assert error.startswith("test.lua") and "memory" in error


def test_a_script_spawns_a_mesh_and_casts_a_ray_at_it(play):
    files = {"art/wall.obj": "v 3 1 -1\nv 3 3 -1\nv 3 2 1\nf 1 2 3\n"}
    script = """
        World:SpawnMesh{ Name = "right", Mesh = "art\\\\wall.obj", Scale = 100, LeftHanded = true }
        World:SpawnMesh{ Name = "left", Mesh = "art/wall.obj", Scale = 100 }
        World:SpawnMesh{ Name = "above", Mesh = "art/wall.obj", Scale = 100, YUp = true }
        for _, y in ipairs{ 200, -200 } do
          local hit = World:Raycast(FVector(0, y, 0), FVector(5, 0, 0))
          print(hit.Actor, hit.Distance, hit.Normal.X, hit.Point.Y)
        end
        print(World:Raycast(FVector(0, 200, 0), FVector(1, 0, 0), 299))
    """
    log = play(script, files=files)["log"]
    assert log == ["right\t300.0\t-1.0\t200.0", "left\t300.0\t-1.0\t-200.0", "nil"]


def test_an_unreadable_script_is_a_wrong_call(tmp_path):
    assert "No such file" in simtrace("script", "run", tmp_path / "no.lua", status=2).stderr
    (tmp_path / "folder.lua").mkdir()
    assert "folder.lua" in simtrace("script", "run", tmp_path / "folder.lua", status=2).stderr


def test_a_new_script_runs_and_replaces_nothing(tmp_path):
    script = tmp_path / "a b" / "door.lua"
    simtrace("script", "new", script)
    assert simtrace("script", "run", script).stdout.startswith("actor begins\nAfter 30 frames")
    script.write_text("mine")
    assert "already exists" in simtrace("script", "new", script, status=2).stderr
    assert script.read_text() == "mine"


def test_a_new_scenario_has_a_working_script_and_replaces_nothing(tmp_path):
    world = tmp_path / "world"
    assert simtrace_json("scenario", "new", world) == {"scenario": str(world / "scenario.lua")}
    spun = simtrace_json("script", "run", world / "spin.lua", "--frames", 30)
    assert spun["rotation"] == pytest.approx(about(2, 90))
    assert json.loads((world / ".luarc.json").read_text())["runtime.version"] == "Lua 5.4"
    shipped = ROOT / "server/scenarios/lib/vary.lua"
    assert (world / "lib/vary.lua").read_text() == shipped.read_text()

    (tmp_path / ".luarc.json").write_text("mine")
    assert "already exists" in simtrace("scenario", "new", tmp_path, status=2).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"world", ".luarc.json"}
