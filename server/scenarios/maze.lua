-- Textured rooms, with the goal in the one that is furthest from the start.
Params = {
  size = { Default = 4, Min = 2, Max = 10, Help = "rooms along a side" },
  seconds = { Default = 0.0, Min = 0, Max = 86400,
              Help = "the time limit; 0 gives 3 for each room, and at least 60" },
  vary = { Default = false, Help = "let the seed choose colours, textures, sun and sky" },
}

local build = require("lib.build")
local floor_plan = require("lib.floor_plan")
local maze_walls = require("lib.maze_walls")
local V, between, pick, block = FVector.new, build.between, build.pick, build.block

local ROOM, HEIGHT, HALF_WALL, DOOR_HEIGHT = 600, 330, 20, 250
local COURTYARD_CHANCE, TARGETS = 0.2, 2

-- Under a roof the sun casts no shadows.
local function look(class, texture, color, size)
  return { Class = class, Texture = texture, Color = color, TextureSize = size, CastsShadow = false }
end

local WALLS = {
  look("wall", "bricks", "#e39a78"), look("wall", "bricks", "#d9c29a"), look("wall", "stone", "#c2c8cf"),
  look("wall", "stone", "#a9bf94"), look("wall", "panels", "#9db6d6"), look("wall", "tech", "#9cc7bd"),
  look("wall", "planks", "#d6a56e"),
}
local FLOORS = {
  look("floor", "tiles", "#b9c9dd"), look("floor", "tiles", "#d9b3a0"), look("floor", "cobbles", "#b8b2a4"),
  look("floor", "planks", "#c28f5c"), look("floor", "grate", "#a9b2b8"), look("floor", "concrete", "#b5b5ad"),
}
local GROUNDS = { look("floor", "grass", "#8fc768"), look("floor", "sand", "#efd79e") }
local ROOF, BEAM = look("ceiling", "panels", "#d8d2c4", 300), look("wall", "concrete", "#a89c8c")
local CRATE, COLUMN = look("crate", "crate", "#e0ac68"), look("column", "stone", "#e6dcc8", 140)
local GOAL = look("goal", "tech", "#ffe242", 100)

-- A row's roof is one box, but for its courtyards.
local function floors_and_roofs(size, goal_room)
  for x = 0, size - 1 do
    local x0, x1, roofed_from = x * ROOM, (x + 1) * ROOM, 0
    for y = 0, size do
      local has_goal = x == goal_room.x and y == goal_room.y
      local is_open = y == size or not has_goal and math.random() < COURTYARD_CHANCE
      if y < size then
        block(("floor_%d_%d"):format(x, y), pick(is_open and GROUNDS or FLOORS),
              x0, y * ROOM, -20, x1, (y + 1) * ROOM, 0)
      end
      if is_open and roofed_from < y then
        block(("roof_%d_%d"):format(x, roofed_from), ROOF,
              x0, roofed_from * ROOM, HEIGHT, x1, y * ROOM, HEIGHT + 20)
      end
      roofed_from = is_open and y + 1 or roofed_from
    end
  end
end

local function middle(room)
  return (room.x + 0.5) * ROOM, (room.y + 0.5) * ROOM
end

-- Nothing stands where it could block a doorway.
local function furnish(number, room)
  local x, y = middle(room)
  local roll = math.random()
  if roll < 0.25 then
    block("column_" .. number, COLUMN, x - 35, y - 35, 0, x + 35, y + 35, HEIGHT)
  elseif roll < 0.65 then
    local side = between(60, 90)
    local out = ROOM / 2 - HALF_WALL - 5 - side / 2
    x, y = x + pick{ -out, out }, y + pick{ -out, out }
    CRATE.TextureSize = side
    block("crate_" .. number, CRATE, x - side / 2, y - side / 2, 0, x + side / 2, y + side / 2, side)
  end
end

local function target(name, room)
  local x, y = middle(room)
  World:SpawnTarget{
    Name = name, Class = "target", Location = V(x + pick{ -130, 130 }, y + pick{ -130, 130 }, 215),
    Size = V(50, 50, 50), Rotation = V(0, 0, 45), Texture = "tech", Color = "#ff6a2a", TextureSize = 100,
    CastsShadow = false,
  }
end

local function goal(room)
  local x, y = middle(room)
  World:SetGoal(V(x, y, 125), V(160, 160, 250))
  block("goal_pad", GOAL, x - 100, y - 100, 0, x + 100, y + 100, 12)
  block("goal_canopy", GOAL, x - 100, y - 100, DOOR_HEIGHT + 10, x + 100, y + 100, HEIGHT - 1)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Maze",
    Goal = "Find the room with the yellow pad, and step on it. Shoot the orange targets on your way.",
  }
  local size = params.size
  local rooms, order = floor_plan(size)
  World:AddStart(V(ROOM / 4, ROOM / 4, 96), between(20, 70))
  World:SetTimeLimit(params.seconds > 0 and math.max(params.seconds, 0.1) or math.max(60, 3 * size * size))
  World:SetSun{ Direction = V(-0.55, -0.3, 0.78), Ambient = 0.7 }

  maze_walls(rooms, size, { Room = ROOM, Height = HEIGHT, Walls = WALLS, Beam = BEAM })
  floors_and_roofs(size, rooms[order[#order]])
  for i = 2, #order - 1 do
    furnish(order[i], rooms[order[i]])
  end
  for i = 1, TARGETS do
    target("target_" .. i, rooms[order[#order * i // (TARGETS + 1) + 1]])
  end
  goal(rooms[order[#order]])

  if params.vary then
    require("lib.vary")(World)
  end
end
