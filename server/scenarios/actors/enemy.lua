-- A character's script: it waits until it sees a pawn, and then chases it and throws fire.
local SIGHT, KEEP_AWAY = 1000, 260
local THROW_FRAMES, THROW_SPEED = 60, 600
local HITS_TO_KILL, FLINCH_FRAMES = 2, 8

local data = MyActor.Data

local function eye()
  return MyActor:GetLocation() + FVector.new(0, 0, 50)
end

local function sees(pawn)
  local offset = pawn:GetEyeLocation() - eye()
  return offset:Size() < SIGHT and not World:Raycast(eye(), offset, offset:Size(), { Ignore = MyActor })
end

local function throw_at(pawn)
  local direction = (pawn:GetEyeLocation() - FVector.new(0, 0, 25) - eye()):GetNormalized()
  World:SpawnSphere{ Class = "fireball", Location = eye() + direction * 50, Radius = 12, Solid = false,
                     Color = "#ff9a2a", Emissive = true, CastsShadow = false, Script = "actors/fireball.lua",
                     Data = { Velocity = direction * THROW_SPEED, Thrower = MyActor } }
end

function Tick()
  local frame, pawn = World:GetFrame(), World:GetPawns()[1]
  data.SeesPawn = pawn and sees(pawn)
  if data.SeesPawn and not data.NextThrow then
    data.NextThrow = frame + THROW_FRAMES // 2
    MyActor:MoveTo(pawn, { Within = KEEP_AWAY })
    MyActor:Face(pawn)
  elseif data.SeesPawn and frame >= data.NextThrow then
    data.NextThrow = frame + THROW_FRAMES
    throw_at(pawn)
  end
end

function OnHit(Shooter)
  if World:GetFrame() >= (data.FlinchesUntil or 0) then
    data.Hits, data.FlinchesUntil = (data.Hits or 0) + 1, World:GetFrame() + FLINCH_FRAMES
    MyActor:SetStyle{ Emissive = "#701008" }
    if data.Hits == HITS_TO_KILL then
      GameMode:AddReward(Shooter, 1)
      GameMode:RecordEvent("slay", { enemy = MyActor }, Shooter)
      MyActor:Destroy()
    end
  end
end
