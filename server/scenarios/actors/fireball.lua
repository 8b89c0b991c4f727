-- Flies at Data.Velocity until it meets a wall or hurts a pawn.
local DAMAGE = 20

function Tick(dt)
  local move = MyActor.Data.Velocity * dt
  if World:Raycast(MyActor:GetLocation(), move, move:Size(), { Ignore = MyActor.Data.Thrower }) then
    MyActor:Destroy()
  else
    MyActor:AddWorldLocation(move)
  end
end

function OnOverlap(_, Other)
  if Other:IsPawn() then
    Other:SetHealth(math.max(Other:GetHealth() - DAMAGE, 0))
    GameMode:RecordEvent("burn", { health = Other:GetHealth() }, Other)
    MyActor:Destroy()
  end
end
