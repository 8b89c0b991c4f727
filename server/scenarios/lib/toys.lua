-- Sets of rigid bodies, at rest on a level floor. Each fits in a circle of radius 215:
--
--     toys.place(toys.pyramid, FVector.new(500, 0, 0), 30)
local build = require("lib.build")
local V, between = FVector.new, build.between

local toys = {}

local COLORS = { "#f2493d", "#ff9a2e", "#ffd83d", "#5cc95a", "#2fb8d9", "#4a74f0", "#b565e8" }
local WOOD = "#d9a866"
-- So that what looks larger is heavier: a cube of 40 weighs 3.2 kg.
local KG_PER_CM3 = 5e-5

-- The set that is being placed.
local origin, facing, first_color
local counts = {}

local function color(index)
  return COLORS[(first_color + index) % #COLORS + 1]
end

local function yawed(yaw)
  return FQuat.MakeFromEuler(0, 0, yaw)
end

-- Names the actor like `block_7`, of the class `block`, and takes its pose from the set's axes to the
-- world's.
local function spawn(spawner, kind, keys)
  counts[kind] = (counts[kind] or 0) + 1
  keys.Name, keys.Class = kind .. "_" .. counts[kind], kind
  keys.Location = origin + facing * keys.Location
  keys.Rotation = facing * (keys.Rotation or yawed(0))
  return spawner(World, keys)
end

-- `base` is the middle of its underside.
local function box(kind, base, size, tint, rotation)
  rotation = rotation or yawed(0)
  return spawn(World.SpawnBox, kind, {
    Location = base + rotation * V(0, 0, size.Z / 2), Rotation = rotation, Size = size,
    Mass = size.X * size.Y * size.Z * KG_PER_CM3, Color = tint, Friction = 0.5,
    Texture = kind == "block" and "crate" or "concrete", TextureSize = kind == "block" and 0 or 120,
  })
end

local function can(base, radius, height, tint)
  spawn(World.SpawnCylinder, "can", {
    Location = base + V(0, 0, height / 2), Radius = radius, Height = height, Color = tint,
    Mass = math.pi * radius * radius * height * KG_PER_CM3, Texture = "panels", TextureSize = 2 * height,
  })
end

-- The pattern shows how it spins.
local function ball(base, radius, tint)
  spawn(World.SpawnSphere, "ball", {
    Location = base + V(0, 0, radius), Radius = radius, Color = tint, Restitution = 0.65,
    Mass = 4 / 3 * math.pi * radius * radius * radius * KG_PER_CM3, Texture = "tiles", TextureSize = 4 * radius,
  })
end

function toys.place(set, location, yaw)
  origin, facing, first_color = location, yawed(yaw), math.random(#COLORS)
  set()
end

function toys.column()
  local side, z = between(46, 54), 0
  for level = 1, math.random(6, 7) do
    box("block", V(between(-2, 2), between(-2, 2), z), V(side, side, side), color(level), yawed(between(-15, 15)))
    z, side = z + side, side - 2.5
  end
end

function toys.pyramid()
  local side, levels = between(40, 48), 4
  for level = 0, levels - 1 do
    for i = 1, levels - level do
      local y = (i - (levels - level + 1) / 2) * (side + 5)
      box("block", V(0, y, level * side), V(side, side, side), color(level))
    end
  end
end

-- Each storey is a plank on two posts.
function toys.storeys()
  local height, z = between(55, 68), 0
  for level = 1, 3 do
    local half_span = 70 - 12 * level
    box("post", V(0, -half_span, z), V(36, 20, height), color(level))
    box("post", V(0, half_span, z), V(36, 20, height), color(level))
    box("plank", V(0, 0, z + height), V(48, 2 * half_span + 44, 12), WOOD)
    z = z + height + 12
  end
  box("block", V(0, 0, z), V(36, 36, 36), color(4), yawed(between(0, 90)))
end

function toys.cans()
  local radius, height = between(19, 23), between(50, 60)
  for level = 0, 2 do
    for i = 1, 3 - level do
      can(V(0, (i - (4 - level) / 2) * (2 * radius + 2), level * height), radius, height, color(level))
    end
  end
end

-- Along an arc.
function toys.dominoes()
  local turn, spacing = between(-11, 11), between(44, 50)
  for side = -1, 1, 2 do
    local base = V(0, 0, 0)
    for i = 1, 4 do
      local step = i == 1 and 0.5 or 1
      base = base + yawed(side * turn * (i - 0.5 - step / 2)) * V(side * step * spacing, 0, 0)
      local index = side < 0 and 4 - i or 3 + i
      box("domino", base, V(11, 46, 92), color(index), yawed(side * turn * (i - 0.5)))
    end
  end
end

-- A ball waits on the landing, above some skittles.
function toys.ramp()
  local height, width = between(55, 85), 130
  local function solid(spawner, kind, x, length)
    spawn(spawner, kind, { Location = V(x, 0, height / 2), Size = V(length, width, height),
                           Texture = "planks", Color = "#a9c7e8", TextureSize = 130 })
  end
  solid(World.SpawnRamp, "ramp", 30, 180)
  solid(World.SpawnBox, "landing", 160, 80)
  ball(V(140, between(-15, 15), height), between(24, 30), color(0))
  for _, base in ipairs{ V(-140, 0, 0), V(-180, -24, 0), V(-180, 24, 0) } do
    can(base, 12, 64, color(3))
  end
end

-- A block holds one end down, until somebody lands on the other.
function toys.seesaw()
  local tilt, pivot = 9, V(0, 0, 37)
  local rotation = FQuat.MakeFromEuler(0, tilt, 0)
  spawn(World.SpawnCylinder, "fulcrum", { Location = V(0, 0, 16), Rotation = FQuat.MakeFromEuler(90, 0, 0),
                                          Radius = 16, Height = 110, Color = "#59626e" })
  local plank = spawn(World.SpawnBox, "seesaw", {
    Location = pivot, Rotation = rotation, Size = V(390, 80, 10), Mass = 16, Friction = 0.9,
    Texture = "planks", Color = color(0), TextureSize = 160, Data = { Hinged = true },
  })
  World:AddHinge{ Actor = plank, Pivot = origin + pivot, Axis = facing * V(0, 1, 0), Min = -2 * tilt, Max = 0 }
  box("block", pivot + rotation * V(160, 0, 5), V(40, 40, 40), color(3), rotation)
end

function toys.balls()
  local count = math.random(4, 5)
  for i = 1, count do
    ball(yawed(360 * i / count) * V(between(70, 160), 0, 0), between(18, 34), color(i))
  end
end

return toys
