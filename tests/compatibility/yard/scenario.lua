-- A short course with a mesh, a script and a target, so that a store has a row of each kind.
function Build(World, seed)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(800, 0, 100), FVector.new(200, 600, 250))
  World:SetTimeLimit(3)
  World:SpawnBox{ Name = "floor", Location = FVector.new(400, 0, -10), Size = FVector.new(1600, 900, 20), Texture = "tiles" }
  World:SpawnTarget{ Name = "target", Location = FVector.new(700, 60, 170), Size = FVector.new(80, 80, 80) }
  World:SpawnMesh{ Name = "spike", Mesh = "spike.obj", Location = FVector.new(600, math.random(200, 300), 0), Scale = 150,
                   Script = "turn.lua" }
end
