-- Go to the ball that the instruction names, again and again. The maze stays the same, and every
-- ball is asked for twice, so it pays to remember where they were.
local build = require("lib.build")
local floor_plan = require("lib.floor_plan")
local maze_walls = require("lib.maze_walls")
local task = require("lib.task")
local V = FVector.new

Params = task.params(90, "adds a ball, and a room along each side")

local ROOM, TOUCH_WITHIN = 480, 80

local function wall(texture, color)
  return { Class = "wall", Texture = texture, Color = color }
end

-- Landmarks.
local WALLS = { wall("bricks", "#e0b49c"), wall("stone", "#c2c8cf"), wall("panels", "#b4c4d8"),
                wall("planks", "#d6b58a"), wall("tech", "#b5cfc6"), wall("tiles", "#e6dfcf") }

local function middle(room)
  return V((room.x + 0.5) * ROOM, (room.y + 0.5) * ROOM, 0)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Recall",
    Goal = "Touch each ball as it is named. Each comes up twice, so remember where they are.",
  }
  World:AddObservation("target", { Size = #task.COLORS, Min = 0, Max = 1 })
  local size = params.difficulty + 1
  local rooms, numbers = floor_plan(size)
  maze_walls(rooms, size, { Room = ROOM, Height = 280, Walls = WALLS, Beam = wall("concrete", "#b8ae9e") })
  build.block("floor", { Class = "floor", Texture = "sand", Color = "#e3d6b4" },
              0, 0, -20, size * ROOM, size * ROOM, 0)
  build.shuffle(numbers)
  task.start(middle(rooms[table.remove(numbers)]))

  local balls, colors = {}, build.shuffle{ table.unpack(task.COLORS) }
  for i = 1, params.difficulty + 2 do
    local place = middle(rooms[numbers[i]]) + V(build.between(-110, 110), build.between(-110, 110), 90)
    balls[i] = World:SpawnSphere{ Name = colors[i].Name .. "_ball", Class = "ball", Location = place,
                                  Radius = 40, Color = colors[i].Color, Solid = false,
                                  Data = { KeepLook = true, Color = colors[i] } }
  end
  local queue = { table.unpack(balls) }
  repeat
    build.shuffle(balls)
  until balls[1] ~= queue[#queue]
  World.Data.Queue = table.move(balls, 1, #balls, #queue + 1, queue)
  World:SetSun{ Direction = V(0.3, 0.2, 0.93), Ambient = 0.72 }
  task.apply(params)
end

local function update(pawn)
  local queue, found = World.Data.Queue, pawn.Data.Found or 0
  if task.distance(pawn, queue[found + 1]:GetLocation()) < TOUCH_WITHIN then
    found = found + 1
    GameMode:AddReward(pawn, 1)
    GameMode:RecordEvent("found", { ball = queue[found], count = found }, pawn)
    if found == #queue then
      return task.succeed(pawn, "found_all")
    end
  end
  local ball = queue[found + 1]
  pawn.Data.Found = found
  pawn:SetInstruction(("go to the %s ball"):format(ball.Data.Color.Name))
  pawn:SetObservation("target", task.one_hot(ball.Data.Color))
  pawn:SetObjective{ GoTo = ball, Within = 40 }
end

function BeginPlay()
  task.run(update)
end
