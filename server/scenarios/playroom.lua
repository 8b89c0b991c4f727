-- Free play with physics: a room of toys, and a store room behind a door. Everything starts at rest.
Params = {
  pawns = { Default = 1, Min = 1, Max = 4, Help = "the size of a match" },
  seconds = { Default = 60.0, Min = 0.1, Max = 3600, Help = "each episode's length" },
  vary = { Default = false, Help = "let the seed choose colours, textures and the sun" },
}

local build = require("lib.build")
local toys = require("lib.toys")
local V, between, block = FVector.new, build.between, build.block

-- The main room is a strip for the starts, and then a grid with one set of toys in each cell.
local CELL, COLUMNS, ROWS, START_DEPTH, STORE_DEPTH = 480, 3, 3, 260, 520
local LENGTH, HALF_WIDTH = START_DEPTH + COLUMNS * CELL, ROWS * CELL / 2
local WALL, HEIGHT, DADO_HEIGHT = 20, 460, 110
local DOOR_WIDTH, DOOR_HEIGHT = 150, 250

local FLOOR = { Class = "floor", Texture = "planks", Color = "#ecd2a8", TextureSize = 300 }
local CEILING = { Class = "ceiling", Color = "#fff6e2", Checker = 120, CastsShadow = false }
local BRICK = { Class = "wall", Texture = "bricks", Color = "#fff6e2", TextureSize = 260, CastsShadow = false }
local DADO_COLORS = { "#8fd0c6", "#9fc0f0", "#f2b8a2", "#b9d98e" }

local function shuffle(list)
  for i = #list, 2, -1 do
    local j = math.random(i)
    list[i], list[j] = list[j], list[i]
  end
  return list
end

local function walls(door_y)
  local dado = { Class = "wall", Texture = "tiles", Color = build.pick(DADO_COLORS),
                 TextureSize = 2 * DADO_HEIGHT, CastsShadow = false }
  local function wall(name, x0, y0, x1, y1)
    block(name .. "_dado", dado, x0, y0, 0, x1, y1, DADO_HEIGHT)
    block(name, BRICK, x0, y0, DADO_HEIGHT, x1, y1, HEIGHT)
  end
  local far, outside = LENGTH + WALL + STORE_DEPTH, HALF_WIDTH + WALL
  local left, right = door_y - DOOR_WIDTH / 2, door_y + DOOR_WIDTH / 2
  block("floor", FLOOR, -WALL, -outside, -20, far + WALL, outside, 0)
  block("ceiling", CEILING, -WALL, -outside, HEIGHT, far + WALL, outside, HEIGHT + 20)
  wall("wall_left", 0, -outside, far, -HALF_WIDTH)
  wall("wall_right", 0, HALF_WIDTH, far, outside)
  wall("wall_back", -WALL, -outside, 0, outside)
  wall("wall_front", far, -outside, far + WALL, outside)
  wall("door_wall_left", LENGTH, -HALF_WIDTH, LENGTH + WALL, left)
  wall("door_wall_right", LENGTH, right, LENGTH + WALL, HALF_WIDTH)
  block("door_lintel", BRICK, LENGTH, left, DOOR_HEIGHT, LENGTH + WALL, right, HEIGHT)
end

local function lamp(name, x)
  World:SpawnCylinder{ Name = name .. "_shade", Class = "lamp", Location = V(x, 0, HEIGHT - 5), Radius = 45,
                       Height = 10, Color = "#fff3d6", Emissive = true, Solid = false, CastsShadow = false }
  World:SpawnLight{ Name = name, Location = V(x, 0, HEIGHT - 60), Color = "#ffe2b0", Intensity = 0.5, Radius = 800 }
end

-- It swings both ways.
local function door(y)
  local x = LENGTH + WALL / 2
  local leaf = World:SpawnBox{
    Name = "door", Class = "door", Location = V(x, y, DOOR_HEIGHT / 2), Size = V(8, DOOR_WIDTH - 6, DOOR_HEIGHT - 6),
    Mass = 20, Texture = "panels", Color = "#e2574c", TextureSize = DOOR_WIDTH, Data = { Hinged = true },
  }
  local side = build.pick{ -1, 1 }
  World:AddHinge{ Actor = leaf, Pivot = V(x, y + side * (DOOR_WIDTH / 2 - 7), 0), Axis = V(0, 0, 1),
                  Min = -95, Max = 95 }
end

local function furnish(door_y)
  local towers = shuffle{ toys.column, toys.pyramid, toys.storeys, toys.cans }
  local sets = shuffle{ towers[1], towers[2], towers[3], toys.dominoes, toys.dominoes, toys.ramp,
                        toys.ramp, toys.seesaw, toys.balls }
  for i, set in ipairs(sets) do
    local column, row = (i - 1) // ROWS, (i - 1) % ROWS
    local centre = V(START_DEPTH + (column + 0.5) * CELL, (row + 0.5) * CELL - HALF_WIDTH, 0)
    toys.place(set, centre + V(between(-25, 25), between(-25, 25), 0), between(0, 360))
  end
  -- Clear of the door's swing.
  local y = door_y + (door_y > 0 and -1 or 1) * between(320, 450)
  toys.place(towers[4], V(LENGTH + WALL + STORE_DEPTH / 2, y, 0), between(0, 360))
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Playroom",
    Goal = "Play as you like until the time is up: push, carry and throw the toys.",
  }
  World:SetMatchSize(params.pawns)
  World:SetTimeLimit(params.seconds)
  World:AddButton("use", { Key = "E", Help = "pick up, drop or open (fire throws)" })
  World:AddPawnScript("actors/hands.lua")

  -- Between two rows, where no toy stands in its way.
  local door_y = build.pick{ -1, 1 } * CELL / 2
  walls(door_y)
  door(door_y)
  furnish(door_y)
  lamp("lamp", START_DEPTH + COLUMNS * CELL / 2)
  lamp("store_lamp", LENGTH + WALL + STORE_DEPTH / 2)
  for _, y in ipairs(shuffle{ -450, -150, 150, 450 }) do
    World:AddStart(V(80, y, 98.15), -y / 20)
  end
  World:SetSun{ Direction = V(-0.45, between(-0.4, 0.4), 0.8), Ambient = 0.78 }

  if params.vary then
    require("lib.vary")(World)
  end
end
