-- The world of `simtrace script run`. Only the script itself can end an episode here.
function Build(World, seed, params)
  local script = params.script:sub(2) -- after a "/", so that no name reads as a number
  World:AddStart(FVector.new(0, 0, 96))
  World:SetTimeLimit(86400)
  World:SetEndRules{ FellBelow = -1e7 }
  if params.pawn then
    World:SpawnBox{ Name = "floor", Location = FVector.new(0, 0, -10), Size = FVector.new(1e7, 1e7, 20) }
    World:AddPawnScript(script)
  else
    World:SpawnBox{ Name = "actor", Script = script }
  end
end
