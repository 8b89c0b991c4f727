-- A yard with a sliding door, a target on a circular path, and a lift up to the goal.
Params = {
  seconds = { Default = 60.0, Min = 0.1, Max = 86400, Help = "the time limit" },
  vary = { Default = false, Help = "let the seed choose colours, textures, sun and sky" },
}

local build = require("lib.build")
local V, between, block = FVector.new, build.between, build.block

local HALF_WIDTH, LENGTH, WALL = 500, 3000, 40
local DOOR_WIDTH, DOOR_HEIGHT, LIFT_WIDTH = 220, 260, 240

local FLOOR = { Class = "floor", Texture = "cobbles", Color = "#c9c3b4" }
local BRICK = { Class = "wall", Texture = "bricks", Color = "#e0a184" }
local CLIFF = { Class = "wall", Texture = "stone", Color = "#c4ccd6", TextureSize = 300 }
local DECK = { Class = "floor", Texture = "tiles", Color = "#a9d0c4" }
local ARCH = { Class = "goal", Color = "#ffe242" }

local function shuttle(look, travel, duration, rest)
  look.Script = "actors/shuttle.lua"
  look.Data = { Travel = travel, Duration = duration, Rest = rest, Phase = math.random() }
  return look
end

-- It slides into the wider part of its wall.
local function door(x)
  local y = between(-250, 250)
  local left, right, top = y - DOOR_WIDTH / 2, y + DOOR_WIDTH / 2, DOOR_HEIGHT + 60
  block("door_wall_left", BRICK, x, -HALF_WIDTH, 0, x + WALL, left, top)
  block("door_wall_right", BRICK, x, right, 0, x + WALL, HALF_WIDTH, top)
  block("door_lintel", BRICK, x, left, DOOR_HEIGHT, x + WALL, right, top)

  local travel = V(0, (y > 0 and -1 or 1) * (DOOR_WIDTH - 10), 0)
  local look = shuttle({ Class = "door", Texture = "panels", Color = "#5f9df5", TextureSize = DOOR_WIDTH },
                       travel, between(0.6, 1.2), between(1.2, 2))
  block("door", look, x + 10, left, 0, x + WALL - 10, right, DOOR_HEIGHT)
end

-- A column that sinks into the floor, so that nobody can be caught under it.
local function lift(cliff_x, height)
  local y, low = between(-300, 300), 10
  local look = shuttle({ Class = "lift", Texture = "tech", Color = "#f5c451", TextureSize = LIFT_WIDTH },
                       V(0, 0, height - low), between(1.5, 2.5), between(1.2, 2))
  block("lift", look, cliff_x - LIFT_WIDTH - 2, y - LIFT_WIDTH / 2, low - height,
        cliff_x - 2, y + LIFT_WIDTH / 2, low)
end

local function target(x, height)
  local period = between(3, 6) * build.pick{ -1, 1 }
  World:SpawnTarget{
    Name = "target_alpha", Class = "target", Location = V(x, between(-150, 150), height + 240),
    Size = V(20, 80, 80), Script = "actors/orbit.lua",
    Data = { Radius = between(100, 180), Period = period, Phase = math.random() },
  }
end

local function goal(x, height)
  local y = between(-200, 200)
  World:SetGoal(V(x, y, height + 125), V(100, 300, 250))
  block("arch_left", ARCH, x - 20, y - 190, height, x + 20, y - 150, height + 260)
  block("arch_right", ARCH, x - 20, y + 150, height, x + 20, y + 190, height + 260)
  block("arch_top", ARCH, x - 20, y - 190, height + 260, x + 20, y + 190, height + 300)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Movers",
    Goal = "Pass the sliding door, and ride the lift up to the yellow arch. Shoot the moving target on your way.",
  }
  World:AddStart(V(150, between(-300, 300), 96))
  World:SetTimeLimit(params.seconds)
  local cliff_x, height = between(1800, 2000), between(300, 450)
  local top = height + 160

  block("floor", FLOOR, 0, -HALF_WIDTH, -20, cliff_x, HALF_WIDTH, 0)
  block("cliff", CLIFF, cliff_x, -HALF_WIDTH, 0, LENGTH, HALF_WIDTH, height - 20)
  block("deck", DECK, cliff_x, -HALF_WIDTH, height - 20, LENGTH, HALF_WIDTH, height)
  block("wall_left", BRICK, 0, -HALF_WIDTH - WALL, 0, LENGTH, -HALF_WIDTH, top)
  block("wall_right", BRICK, 0, HALF_WIDTH, 0, LENGTH, HALF_WIDTH + WALL, top)
  block("wall_back", BRICK, -WALL, -HALF_WIDTH - WALL, 0, 0, HALF_WIDTH + WALL, top)
  block("wall_front", BRICK, LENGTH, -HALF_WIDTH - WALL, 0, LENGTH + WALL, HALF_WIDTH + WALL, top)

  door(between(750, 1000))
  lift(cliff_x, height)
  target(cliff_x + 600, height)
  goal(LENGTH - 200, height)
  World:SetSun{ Direction = V(-0.5, 0.3, 0.8), Ambient = 0.65 }

  if params.vary then
    require("lib.vary")(World)
  end
end
