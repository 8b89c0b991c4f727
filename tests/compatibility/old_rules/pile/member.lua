function Tick()
  MyActor:AddWorldLocation(FVector.new(1, 0, 0))
end

function OnOverlap() end
