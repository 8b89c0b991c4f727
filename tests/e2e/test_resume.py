"""collect --resume neither skips nor mixes episodes of another version of the world."""

import pytest
from PIL import Image
from small_worlds import write_world

from harness import scalar, simtrace, simtrace_json, tamper

TRIANGLE = "mtllib rock.mtl\nusemtl skin\nv 0 0 0\nv 9 0 0\nv 0 %d 0\nvt 0 0\nf 1/1 2/1 3/1\n"
BUILD = """require('lib.rules'); World:SpawnMesh{ Mesh = 'rock.obj', Script = 'rock.lua', \
Location = FVector.new(0, 900, 0) }"""
LATE = "if frame == 5 and Seed == 1 then World:FindActor('floor'):AttachScript('late.lua') end"
EDITS = {
    "scenario.lua": lambda camp: write_world(camp, BUILD, LATE, "Wind = 2"),
    "lib/rules.lua": lambda camp: (camp / "lib/rules.lua").write_text("return 2"),
    "rock.lua": lambda camp: (camp / "rock.lua").write_text("Speed = 2"),
    "late.lua": lambda camp: (camp / "late.lua").unlink(),
    "rock.obj": lambda camp: (camp / "rock.obj").write_text(TRIANGLE % 20),
    "rock.obj through its texture": lambda camp: paint(camp, "blue"),
}


def paint(camp, colour):
    Image.new("RGB", (4, 4), colour).save(camp / "skin.png")


@pytest.fixture
def camp(tmp_path):
    folder = write_world(tmp_path / "camp", BUILD, LATE)
    (folder / "lib").mkdir()
    (folder / "lib/rules.lua").write_text("return 1")
    (folder / "rock.lua").write_text("Speed = 1")
    (folder / "late.lua").write_text("Late = 1")
    (folder / "rock.obj").write_text(TRIANGLE % 9)
    (folder / "rock.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    paint(folder, "red")
    return folder


def resume(store, scenario, episodes, *flags, status=0):
    flags = ["--scenario", scenario, "--episodes", episodes, "--resume", *flags]
    return simtrace_json("collect", store, *flags, status=status)


@pytest.mark.parametrize("edit", EDITS)
def test_resume_stops_and_names_the_file_that_has_changed(store, camp, edit):
    resume(store, camp, 2, "--no-capture")
    EDITS[edit](camp)
    error = resume(store, camp, 4, "--no-capture", status=2)["error"]
    assert f": {edit.split()[0]} has changed. Use another --tag or store" in error
    assert scalar(store, "SELECT count(*) FROM episodes") == 2


def test_each_way_on_works_through_a_running_daemon(store, camp, start_daemon):
    start_daemon("--no-capture")
    resume(store, camp, 2)
    (camp / "unused.lua").write_text("Unused = 1")
    (camp / "rock.lua").write_text("Speed = 1")
    assert resume(store, camp, 3)["skipped"] == 2

    EDITS["rock.lua"](camp)
    resume(store, camp, 1, "--seed", 100, status=2)
    assert resume(store, camp, 3, "--tag", "faster")["episodes"] == 3
    simtrace("delete", store, "--where", "tag != 'faster'")
    assert resume(store, camp, 3)["episodes"] == 3


def test_another_main_script_under_the_same_name_is_a_change(store, camp):
    resume(store, camp, 1, "--no-capture")
    (camp / "camp.lua").write_text((camp / "scenario.lua").read_text() + "Wind = 2")
    error = resume(store, camp / "camp.lua", 2, "--no-capture", status=2)["error"]
    assert "scenario.lua is not its main script" in error


@pytest.mark.parametrize(
    ("older", "named"),
    [
        ("UPDATE influences SET asset_id = 'older' WHERE sequence = 0", "range.lua has changed"),
        ("UPDATE episodes SET sim_version = 99", "sim_version is"),
        ("UPDATE episodes SET render_version = 99", "render_version is"),
    ],
)
def test_resume_stops_at_episodes_of_another_release(store, older, named):
    images = ["--size", "16x9", "--capture-every", 100]
    resume(store, "range", 1, *images)
    tamper(store, older)
    assert named in resume(store, "range", 2, *images, status=2)["error"]


def test_a_seed_is_not_done_by_an_episode_with_any_other_setting(store, tmp_path, start_daemon):
    start_daemon("--size", "16x9")
    world = write_world(tmp_path / "camp", "local _ = params and params.wind")
    simtrace(
        "collect", store, "--scenario", world, "--episodes", 1, "--match", "yard", "--match-size", 1
    )
    for flags in (
        ["--match-size", 1],
        [],
        ["--set", "wind=2"],
        ["--noise", 0.5],
        ["--bot", "fighter"],
        ["--bot", "fighter", "--skill", 1],
        ["--pace", "realtime"],
        ["--size", "32x18"],
        ["--capture-every", 1],
        ["--no-capture"],
    ):
        assert resume(store, world, 1, *flags)["episodes"] == 1, flags
        assert resume(store, world, 1, *flags)["skipped"] == 1, flags
