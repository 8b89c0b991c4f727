-- Destroys every actor that it spawns, and so reaches the limit of version 1 in its tenth frame.
local function flash(World)
  World:SpawnTrigger{ Name = "flash" }:Destroy()
end

function Build(World)
  World:SetTimeLimit(0.5)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(2000, 2000, 20) }
  for _ = 1, 16000 do flash(World) end
end

function Tick()
  local pawn = World:GetPawns()[1]
  GameMode:AddReward(pawn, pawn:GetRootComponent():GetSceneId() % 100)
  for _ = 1, 40 do flash(World) end
end
