-- Short episodes, so that some are being saved at any moment, with rows in every table.
local V = FVector.new

function Build(World, seed, params)
  for i = 0, 3 do
    World:AddStart(V(100, 150 * i - 225, 96))
  end
  World:SetTimeLimit((params.seconds or 3) * (0.1 + 0.9 * math.random()))
  World:SpawnBox{ Name = "floor", Location = V(0, 0, -10), Size = V(9000, 9000, 20), Checker = 100 }
  World:SpawnTarget{ Name = "target", Location = V(900, 0, 150), Size = V(20, 600, 300) }
  World:SpawnBox{ Name = "shuttle", Location = V(600, 0, 50), Size = V(100, 100, 100) }
end

function Tick()
  World:FindActor("shuttle"):SetLocation(V(600, 300 * math.sin(World:GetTime()), 50))
end
