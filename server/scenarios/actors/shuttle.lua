-- Moves its actor back and forth, with a rest at each end. MyActor.Data has:
--   Travel    from where it was spawned to the other end
--   Duration  of one way, in seconds
--   Rest      at each end, in seconds
--   Phase     how much of a round trip has passed at the start, from 0 to 1
local data = MyActor.Data
local home = MyActor:GetLocation()
local half_trip = data.Rest + data.Duration
local time = data.Phase * 2 * half_trip
local placed_share

local function place()
  local share = math.max(time % half_trip - data.Rest, 0) / data.Duration
  share = share * share * (3 - 2 * share) -- starts and stops gently
  if time % (2 * half_trip) >= half_trip then
    share = 1 - share
  end
  if share ~= placed_share then
    placed_share = share
    MyActor:SetLocation(home + data.Travel * share)
  end
end

function BeginPlay()
  place()
end

function Tick(dt)
  time = time + dt
  place()
end
