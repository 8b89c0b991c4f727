-- The rules of a fight between teams: sides, damage, kills, respawns, scores and rewards.
local combat = {}

local FULL_HEALTH, FULL_DAMAGE = 100, 34
-- Every shot drains the gun, hit or miss. It stays empty for a moment, and then recharges.
local EMPTY_FRAMES, FULL_FRAMES = 3, 10
local SHIELD_FRAMES = 30
local KILL_REWARD, REWARD_PER_DAMAGE = 1, 0.005
local ELBOW_ROOM = 100

local teams

local function shuffled(list)
  local copy = {}
  for i, item in ipairs(list) do
    table.insert(copy, math.random(i), item)
  end
  return copy
end

-- Unlike World:GetPawns(), it has those that have yet to enter.
local function roster()
  World.Data.Roster = World.Data.Roster or {}
  return World.Data.Roster
end

-- How far the nearest enemy is, up to a safe distance, or 0 if somebody stands there.
local function safety(start, pawn)
  local nearest = 1500
  for _, other in ipairs(roster()) do
    local distance = other:GetLocation():Distance(start.Location)
    if other ~= pawn and distance < ELBOW_ROOM then
      return 0
    elseif other:GetTeam() ~= pawn:GetTeam() and distance < nearest then
      nearest = distance
    end
  end
  return nearest
end

local function spawn(pawn)
  local best, best_safety = nil, -1
  for _, start in ipairs(shuffled(teams[pawn:GetTeam()].Starts)) do
    local value = safety(start, pawn)
    if value > best_safety then
      best, best_safety = start, value
    end
  end
  pawn:SetLocation(best.Location)
  pawn:SetRotation(FVector.new(0, 0, best.Yaw))
  pawn:SetVelocity(FVector.new())
  pawn:SetHealth(FULL_HEALTH)
end

local function join(pawn)
  local sizes, smallest = {}, 1
  for _, other in ipairs(roster()) do
    sizes[other:GetTeam()] = (sizes[other:GetTeam()] or 0) + 1
  end
  for team = 2, #teams do
    if (sizes[team] or 0) < (sizes[smallest] or 0) then
      smallest = team
    end
  end
  table.insert(roster(), pawn)
  pawn:SetTeam(smallest)
  pawn:SetColor(teams[smallest].Color)
  spawn(pawn)
  GameMode:RecordEvent("team", { team = smallest }, pawn)
end

local function leave(pawn)
  for i, other in ipairs(roster()) do
    if other == pawn then
      table.remove(roster(), i)
    end
  end
end

-- Drains the gun and drops the shield. Returns the damage that the shot can do.
local function discharge(shooter)
  local data, frame = shooter.Data, World:GetFrame()
  local rest = math.min(frame - (data.FiredFrame or -FULL_FRAMES), FULL_FRAMES)
  data.FiredFrame, data.ShieldedUntil = frame, nil
  return FULL_DAMAGE * math.max(rest - EMPTY_FRAMES, 0) // (FULL_FRAMES - EMPTY_FRAMES)
end

local function can_hurt(shot)
  local victim = shot.Victim
  return victim and victim:GetTeam() ~= shot.Shooter:GetTeam() and victim:GetHealth() > 0
     -- A shooter with a slow link may still see a pawn where it has died.
     and shot.SeenFrame >= (victim.Data.RespawnFrame or 0)
     and World:GetFrame() >= (victim.Data.ShieldedUntil or 0)
end

-- What the shooter gains, the victim loses. Each gets an event that names the other.
local function settle(shot, reward, shooters_event, victims_event, data)
  GameMode:AddReward(shot.Shooter, reward)
  GameMode:AddReward(shot.Victim, -reward)
  data.shooter, data.victim, data.shot_id, data.distance_cm = shot.Shooter, shot.Victim, shot.Id, shot.Distance
  GameMode:RecordEvent(shooters_event, data, shot)
  GameMode:RecordEvent(victims_event, data, shot.Victim)
end

-- Returns whether it killed.
local function hurt(shot, power)
  local damage = math.min(power, shot.Victim:GetHealth())
  local health = shot.Victim:GetHealth() - damage
  shot.Victim:SetHealth(health)
  settle(shot, damage * REWARD_PER_DAMAGE, "damage", "hurt", { damage = damage, health = health })
  if health == 0 then
    local team = shot.Shooter:GetTeam()
    GameMode:SetScore(team, GameMode:GetScore(team) + 1)
    settle(shot, KILL_REWARD, "kill", "death", { team = team, score = GameMode:GetScore(team) })
  end
  return health == 0
end

-- Shots land in an order drawn by lot, and those of the dead count too.
local function exchange(shots)
  local powers, dead = {}, {}
  for _, shot in ipairs(shots) do
    powers[shot.Shooter] = discharge(shot.Shooter)
  end
  for _, shot in ipairs(shuffled(shots)) do
    if powers[shot.Shooter] > 0 and can_hurt(shot) and hurt(shot, powers[shot.Shooter]) then
      table.insert(dead, shot.Victim)
    end
  end
  for _, pawn in ipairs(dead) do
    spawn(pawn)
    pawn.Data.RespawnFrame = World:GetFrame()
    pawn.Data.ShieldedUntil = World:GetFrame() + SHIELD_FRAMES
  end
end

-- Call it from BeginPlay, with a list of { Color, Starts = { { Location, Yaw }, ... } }.
function combat.begin(list)
  teams = list
  World.OnPawnSpawned:Add(join)
  World.OnPawnEnded:Add(leave)
  World.OnShots:Add(exchange)
end

return combat
