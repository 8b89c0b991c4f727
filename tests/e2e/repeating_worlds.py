"""Scenarios of three frames whose seeds share layouts, for tests of the splits.

Of seeds 0 to 9, 7 is test, 3, 6 and 9 are validation, and the rest are train. So with ten layouts,
24 is a test seed with a train layout, 13 a train seed with a validation layout, and 17 a
validation seed with the test layout.
"""

WORLD = """function Build(World, seed)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9e3, 9e3, 20) }
  World:SpawnBox{ Location = FVector.new(500 + (%s), 0, 50), Size = FVector.new(50, 50, 100),
                  Name = "box_" .. seed, Color = { math.random(255), math.random(255), 0 } }
end
function CheckEnd() return World:GetFrame() >= 2 and "timeout" end
"""


def write_world(folder, layout="seed % 10"):
    """`layout` is Lua for a number. Each seed has a look of its own."""
    path = folder / "repeating.lua"
    path.write_text(WORLD % layout)
    return path
