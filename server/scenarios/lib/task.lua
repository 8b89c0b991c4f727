-- What the shipped tasks share: their parameters, their loop and their endings.
local task = {}

local SUCCESS_REWARD, FAILURE_REWARD = 10, -1

-- The colours that instructions name.
task.COLORS = {
  { Name = "red", Color = "#e8261c" }, { Name = "green", Color = "#1fb83a" },
  { Name = "blue", Color = "#2259f0" }, { Name = "yellow", Color = "#ffdf1f" },
  { Name = "purple", Color = "#a233e0" }, { Name = "orange", Color = "#ff8514" },
}

function task.params(seconds, difficulty_help)
  return {
    difficulty = { Default = 2, Min = 1, Max = 3, Help = difficulty_help },
    seconds = { Default = seconds + 0.0, Min = 0.1, Max = 86400, Help = "the time limit" },
    vary = { Default = false, Help = "let the seed choose colours, textures, sun and sky" },
  }
end

-- Call it last in Build.
function task.apply(params)
  World:SetTimeLimit(params.seconds)
  if params.vary then
    require("lib.vary")(World)
  end
end

function task.start(place, yaw)
  World:AddStart(place + FVector.new(0, 0, 98), yaw or 360 * math.random())
end

-- Call it from BeginPlay. `update(pawn)` runs when a pawn spawns, and then in every frame. It should
-- choose the objective from the world as it is, so that the expert can take over at any time.
function task.run(update)
  World.OnPawnSpawned:Add(update)
  StartCoroutine(function()
    while true do
      coroutine.yield()
      for _, pawn in ipairs(World:GetPawns()) do
        update(pawn)
      end
    end
  end)
end

-- From an actor to a place, on the ground plan.
function task.distance(actor, place)
  local offset = actor:GetLocation() - place
  return math.sqrt(offset.X * offset.X + offset.Y * offset.Y)
end

-- An observation with a 1 for that entry of COLORS, or all zeros for nil.
function task.one_hot(color)
  local values = {}
  for i, other in ipairs(task.COLORS) do
    values[i] = other == color and 1 or 0
  end
  return values
end

function task.succeed(pawn, reason)
  GameMode:AddReward(pawn, SUCCESS_REWARD)
  GameMode:EndEpisode(pawn, reason, { Success = true })
end

function task.fail(pawn, reason)
  GameMode:AddReward(pawn, FAILURE_REWARD)
  GameMode:EndEpisode(pawn, reason)
end

return task
