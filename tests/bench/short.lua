-- Episodes of 12 frames, so that a great many fit in a benchmark. Each seed has its own course.
function Build(World)
  World:AddStart(FVector.new(100, 0, 96))
  World:SetGoal(FVector.new(1500, 0, 100), FVector.new(200, 600, 250))
  World:SetTimeLimit(0.4)
  World:SpawnBox{ Name = "floor", Location = FVector.new(800, 0, -10), Size = FVector.new(2000, 800, 20) }
  World:SpawnBox{ Name = "block", Location = FVector.new(700, 600 * math.random() - 300, 90),
                  Size = FVector.new(120, 120, 180) }
end
