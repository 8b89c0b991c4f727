-- Six pawns share one start, and are pressed into a corner.
local V = FVector.new

function Build(World)
  World:SetMatchSize(6)
  World:SetTimeLimit(1.5)
  World:AddStart(V(0, 0, 98.15), 45)
  World:SpawnBox{ Location = V(0, 0, -10), Size = V(2000, 2000, 20) }
  World:SpawnBox{ Location = V(220, 0, 200), Size = V(40, 2000, 400) }
  World:SpawnBox{ Location = V(0, 220, 200), Size = V(2000, 40, 400) }
end

function Tick()
  for _, pawn in ipairs(World:GetPawns()) do
    pawn:SetVelocity(V(500, 500, 0))
    pawn:MoveForward(2)
  end
end
