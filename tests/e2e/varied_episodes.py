"""Sources whose first samples do not show what later ones hold, for loaders that infer types."""

import shutil

from harness import simtrace
from unreal_folder import make_unreal_folder

SENSORS = "rgb,depth,segmentation,depth_m,depth8,normals,flow,flow_valid,semantic,objects,rays"
UPWARD = '{"location_cm": [0, 0, 500], "rotation_deg": [60, 0, 0]}'

# That view is empty at first. Actors, an event and an instruction come later, and differ by seed.
LATE_WORLD = """
function Build(World, seed)
  World:AddStart(FVector(0, 0, 96))
  World:SpawnBox{ Location = FVector(seed, 0, -10), Size = FVector(9000, 9000, 20) }
  World:SetEndRules{ Goal = false }
  World:SetTimeLimit(1)
  World:AddButton("use")
  World:AddObservation("level", { Size = 1 })
  Seed = seed
end
function Tick()
  if World:GetFrame() ~= 20 then return end
  local pawn = World:GetPawns()[1]
  for i = 0, Seed do
    World:SpawnBox{ Name = "box" .. Seed .. "_" .. i, Class = "kind" .. Seed,
                    Location = FVector(300, 0, 1100), Size = FVector(900, 900, 100) }
  end
  pawn:SetObservation("level", { 0.5 })
  pawn:SetInstruction('Öffne die "Tür"')
  GameMode:RecordEvent("seen", { ["key" .. Seed] = Seed }, pawn)
end
"""


def late_world(folder):
    (folder / "late.lua").write_text(LATE_WORLD)
    flags = ("--scenario", folder / "late.lua", "--bot", "random", "--no-capture")
    simtrace("collect", folder / "late", "--episodes", 3, *flags)
    return folder / "late", (
        "--size",
        "12x8",
        "--sensors",
        SENSORS,
        "--camera",
        UPWARD,
        "--split",
        "rank",
    )


def shots(folder):
    """Hits and misses, at targets and at pawns, from two cameras."""
    match = ("--scenario", "arena", "--set", "pawns=4", "--set", "seconds=6", "--skill", 1)
    simtrace("collect", folder / "shots", "--episodes", 4, *match, "--no-capture")
    simtrace("collect", folder / "shots", "--episodes", 2, "--noise", 1, "--no-capture")
    return folder / "shots", ("--size", "12x8", "--camera", "front=eye", "--camera", "back=chase")


def two_engines(folder):
    """Another engine's episode, which has no rewards, sorts before ours."""
    simtrace("collect", folder / "ours", "--episodes", 1, "--set", "seconds=1")
    simtrace("export", "episodes", folder / "ours", folder / "engines")
    shutil.rmtree(folder / "ours")
    make_unreal_folder(folder / "engines", seed=0, frames=24, episode_id="a_foreign_episode")
    return folder / "engines", ()


# Each records into a folder, and returns the source and the flags with which to export it.
RECORDERS = [late_world, shots, two_engines]
