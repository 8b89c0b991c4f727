local frames = 0

function Tick(dt)
  frames = frames + 1
  MyActor:AddWorldRotation(FQuat.MakeFromEuler(0, 0, 90 * dt))
  if frames == 10 then
    GameMode:RecordEvent("turned", { frames = frames })
  end
end
