-- A world. Lengths are centimetres and angles degrees. X is forward, Y right and Z up.
-- math.random follows from the seed.

-- What --set KEY=VALUE may change. The default gives the type: 30 would take only whole numbers.
Params = {
  seconds = { Default = 30.0, Min = 0.1, Max = 86400, Help = "the time limit" },
  vary = { Default = false, Help = "let the seed choose colours, textures, sun and sky" },
}

function Build(World, seed, params)
  World:SetDescription{ Goal = "Walk between the two yellow posts." }
  World:AddStart(FVector.new(100, 0, 96))
  World:SetGoal(FVector.new(1600, 0, 100), FVector.new(200, 800, 250))
  World:SetTimeLimit(params.seconds)

  World:SpawnBox{ Name = "floor", Location = FVector.new(850, 0, -10), Size = FVector.new(1900, 800, 20),
                  Texture = "tiles", Color = "#b4c896" }
  World:SpawnBox{ Name = "wall", Location = FVector.new(700, math.random(-150, 150), 55),
                  Size = FVector.new(40, 300, 110), Texture = "bricks", Color = "#e68c6e" }
  World:SpawnTarget{ Name = "target", Location = FVector.new(1200, math.random(-250, 250), 170),
                     Size = FVector.new(80, 80, 80), Script = "spin.lua" }

  -- The goal is invisible, so two posts mark it.
  for _, y in ipairs{ -370, 370 } do
    World:SpawnBox{ Location = FVector.new(1600, y, 130), Size = FVector.new(40, 40, 260), Color = "#ffe242" }
  end

  -- Your own mesh, in this folder. A scale of 100 turns metres into centimetres.
  -- World:SpawnMesh{ Name = "statue", Mesh = "statue.obj", Location = FVector.new(950, 250, 0), Scale = 100 }

  if params.vary then
    require("lib.vary")(World)
  end
end
