-- Three minutes in a bare room. Its crate gives each seed a course of its own.
local V = FVector.new

function Build(World, seed)
  World:AddStart(V(0, 0, 96))
  World:SetTimeLimit(180)
  World:SpawnBox{ Location = V(0, 0, -10), Size = V(4000, 4000, 20) }
  World:SpawnBox{ Location = V(500 + seed % 1000, 0, 50), Size = V(100, 100, 100) }
  for side = -1, 1, 2 do
    World:SpawnBox{ Location = V(2000 * side, 0, 200), Size = V(20, 4000, 400) }
    World:SpawnBox{ Location = V(0, 2000 * side, 200), Size = V(4000, 20, 400) }
  end
end
