-- Moves its actor round the place where it was spawned, in an upright circle that faces along X.
-- MyActor.Data has:
--   Radius  in centimetres
--   Period  of one turn, in seconds; negative for the other way round
--   Phase   how much of a turn has passed at the start, from 0 to 1
local data = MyActor.Data
local centre = MyActor:GetLocation()
local turns = data.Phase

local function place()
  local angle = 2 * math.pi * turns
  MyActor:SetLocation(centre + FVector.new(0, math.cos(angle), math.sin(angle)) * data.Radius)
end

function BeginPlay()
  place()
end

function Tick(dt)
  turns = turns + dt / data.Period
  place()
end
