-- Spins its actor, which turns green when it is shot.
local DEGREES_PER_SECOND = 90

function Tick(dt)
  MyActor:AddWorldRotation(FQuat.MakeFromEuler(0, 0, DEGREES_PER_SECOND * dt))
end

function OnHit(Shooter, Point)
  MyActor:SetStyle{ Color = "#3cc85a" }
  GameMode:RecordEvent("spinner_hit", { point = Point }, Shooter)
end
