"""A scenario with buttons of every kind of key, for the tests of each way to press them."""

from harness import query

NAMES = ("use", "aim", "sprint", "wave")
USE, AIM, SPRINT, WAVE = 1, 2, 4, 8
SCRIPT = """
function Build(World, seed, params)
  World:SetTimeLimit(params.seconds or 600)
  World:AddStart(FVector(0, 0, 96))
  World:SetGoal(FVector(-900, 0, 100), FVector(100, 100, 250))
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(4000, 4000, 20), Checker = 100 }
  World:AddButton("use", { Key = "E", Help = "open the café's <b>door</b>" })
  World:AddButton("aim", { Key = "MouseRight", Help = "look down the sights" })
  World:AddButton("sprint", { Key = "Shift" })
  World:AddButton(seed == 99 and "bow" or "wave")
end
"""


def write_button_world(folder, more=""):
    (folder / "buttons.lua").write_text(SCRIPT + more)
    return folder / "buttons.lua"


def recorded_masks(store):
    rows = query(store, "SELECT buttons FROM frames ORDER BY episode_id, sim_frame")
    return [row["buttons"] for row in rows]


def count_presses(store, bit):
    """Leaves out filled frames, since a long run of them lets go of a held button."""
    own = "SELECT buttons FROM frames WHERE input_source != 'filled' ORDER BY episode_id, sim_frame"
    masks = [row["buttons"] for row in query(store, own)]
    return sum(bool(now & ~before & bit) for before, now in zip([0, *masks], masks, strict=False))
