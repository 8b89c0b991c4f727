-- A pawn's script: `use` picks up or drops a body, or pushes a hinged one, and fire throws.
local REACH, THROW_SPEED = 320, 600
local PUSH_SPEED = 110 -- times its mass, the impulse on a hinged body

local function record(name, body)
  GameMode:RecordEvent(name, { actor = body }, MyActor)
end

local function use()
  local direction = MyActor:GetViewDirection()
  local hit = World:Raycast(MyActor:GetEyeLocation(), direction, REACH)
  local body = hit and hit.Actor
  if not body or not body:GetMass() then
    return
  end
  if body.Data.Hinged then
    body:AddImpulse(hit.Normal * (-PUSH_SPEED * body:GetMass()), hit.Point)
    record("push", body)
  elseif MyActor:Grab(body) then
    record("grab", body)
  end
end

function BeginPlay()
  World.OnShots:Add(function(shots)
    for _, shot in ipairs(shots) do
      local held = shot.Shooter == MyActor and MyActor:GetHeld()
      if held then
        MyActor:Release(THROW_SPEED)
        record("throw", held)
      end
    end
  end)
end

function Tick()
  if not MyActor:WasPressed("use") then
    return
  end
  local held = MyActor:GetHeld()
  if held then
    MyActor:Release(0)
    record("drop", held)
  else
    use()
  end
end
