-- An actor's script. MyActor is the actor, and every function here is optional.
-- Lengths are centimetres and angles degrees. X is forward, Y right and Z up.

function BeginPlay()
  PrintToConsole(MyActor:GetName():ToString() .. " begins")
end

-- Runs 30 times in each simulated second, and dt is 1/30.
function Tick(dt)
  -- MyActor:AddWorldRotation(FQuat.MakeFromEuler(0, 0, 90 * dt))
end

-- Runs when a pawn or another actor begins to overlap this one.
function OnOverlap(OverlappedComponent, OtherActor, OtherComp, ContactPoint, PenetrationDepth)
  PrintToConsole(OtherActor:GetName():ToString() .. " came in")
end

-- Runs when a pawn's shot hits this actor.
function OnHit(Shooter, Point)
  PrintToConsole(Shooter:GetName():ToString() .. " hit " .. Point:ToString())
end

-- Runs when the actor is destroyed, this file is reloaded or the world ends.
function EndPlay()
end
