"""Scenarios of a few frames, for tests of failures and edits."""

WORLD = """function Build(World, seed, params) World:SetTimeLimit(1 / 3)
  Seed = seed; %(build)s
  World:AddStart(FVector.new(0, 0, 96))
  World:AddStart(FVector.new(300, 0, 96))
  World:SpawnBox{ Name = "floor", Location = FVector(0, 0, -10), Size = FVector(900, 900, 20) }
end
function Tick() local frame = World:GetFrame(); %(tick)s
  for _, pawn in ipairs(World:GetPawns()) do GameMode:AddReward(pawn, 1) end
end
%(rest)s
"""
BUILD_LINE, TICK_LINE, REST_LINE = 2, 7, 10


def write_world(folder, build="", tick="", rest=""):
    """Episodes have 10 frames, each with a reward of 1."""
    folder.mkdir(exist_ok=True)
    (folder / "scenario.lua").write_text(WORLD % {"build": build, "tick": tick, "rest": rest})
    return folder
