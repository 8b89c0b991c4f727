-- Scripted actors that all overlap each other.
function Build(World, seed, params)
  World:SetTimeLimit(params.seconds or 0.1)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }
  for _ = 1, params.count or 80 do
    World:SpawnTrigger{ Location = FVector.new(0, 0, 900), Script = "member.lua" }
  end
end
