-- A floor under any number of boxes that turn in every frame, for as long as is asked.
Params = {
  boxes = { Default = 0, Min = 0, Max = 10000, Help = "how many turn" },
  seconds = { Default = 60.0, Min = 0.1, Max = 86400, Help = "each episode's length" },
}

local V = FVector.new
local TURN = FQuat.MakeFromEuler(1, 2, 3)

function Build(World, seed, params)
  World:AddStart(V(0, 0, 96))
  World:SetTimeLimit(params.seconds)
  World:SpawnBox{ Name = "floor", Location = V(0, 0, -10), Size = V(4000, 4000, 20) }
  for side = -1, 1, 2 do
    World:SpawnBox{ Location = V(2000 * side, 0, 200), Size = V(20, 4000, 400) }
    World:SpawnBox{ Location = V(0, 2000 * side, 200), Size = V(4000, 20, 400) }
  end
  World.Data.boxes = {}
  for i = 1, params.boxes do
    local place = V(math.random(-1900, 1900), math.random(-1900, 1900), math.random(400, 900))
    World.Data.boxes[i] = World:SpawnBox{ Location = place, Size = V(40, 40, 40) }
  end
end

function Tick()
  for _, box in ipairs(World.Data.boxes) do
    box:AddWorldRotation(TURN)
  end
end
