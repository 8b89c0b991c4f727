-- A small world with a little of everything that a scene and a step can carry.

function Build(World, seed, params)
  World:AddStart(FVector(0, 0, 96))
  World:AddStart(FVector(300, 0, 96), 180)
  World:SetGoal(FVector(900, 0, 100), FVector(100, 100, 100))
  World:SetTimeLimit(0.2)
  World:AddButton("use", { Key = "E", Help = "open" })
  World:AddButton("drop")
  World:SpawnBox{ Location = FVector(0, 0, -50), Size = FVector(900, 900, 100), Checker = 50 }
  World:SpawnMesh{ Mesh = "a.obj", Location = FVector(200, 80, 100), Scale = 40 }
  target = World:SpawnTarget{ Location = FVector(400, 0, 150) }
end

function Tick()
  target:AddWorldLocation(FVector(0, 1, 0))
  if World:GetFrame() == 2 then
    World:SpawnRamp{ Location = FVector(100, 0, 0), Texture = "bricks" }
    GameMode:RecordEvent("ramp", { height = 100 })
  end
end
