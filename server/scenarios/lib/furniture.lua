-- Furniture made of boxes and cylinders, and how it is placed in a room of a house_plan.
local build = require("lib.build")
local shell = require("lib.house_shell")

local furniture = {}

-- A part is { material, back, front, left, right, bottom, top }, measured from the middle of the
-- piece's back. Things can be put on the first part of a piece that has a `Top`.
local function on_legs(depth, half, height, parts)
  table.insert(parts, 1, { "wood", 0, depth, -half, half, height - 5, height })
  for _, back in ipairs{ 3, depth - 9 } do
    table.insert(parts, { "wood", back, back + 6, -half + 3, -half + 9, 0, height - 5 })
    table.insert(parts, { "wood", back, back + 6, half - 9, half - 3, 0, height - 5 })
  end
  return parts
end

local function seat(half)
  return { { "fabric", 22, 90, -half + 18, half - 18, 0, 45 }, { "fabric", 0, 22, -half, half, 0, 90 },
           { "fabric", 22, 92, -half, -half + 18, 0, 64 }, { "fabric", 22, 92, half - 18, half, 0, 64 } }
end

local PIECES = {
  table = { Top = true, Free = true, Parts = on_legs(85, 70, 76, {}) },
  coffee_table = { Top = true, Free = true, Parts = on_legs(65, 55, 46, {}) },
  desk = { Top = true, Parts = on_legs(70, 75, 76, { { "wood", 4, 66, 25, 66, 40, 71 } }) },
  chair = { Parts = { { "accent", 0, 44, -22, 22, 41, 47 }, { "wood", 0, 5, -22, 22, 0, 95 },
                      { "wood", 38, 43, -21, 21, 0, 41 } } },
  sofa = { Top = true, Parts = seat(105) },
  armchair = { Parts = seat(50) },
  bed = { Top = true, Parts = { { "fabric", 55, 205, -77, 77, 22, 56 }, { "linen", 8, 55, -73, 73, 22, 52 },
                                { "wood", 8, 200, -75, 75, 0, 22 }, { "wood", 0, 8, -80, 80, 0, 105 },
                                { "linen", 14, 48, -60, 60, 52, 64 } } },
  dresser = { Top = true, Parts = { { "wood", 0, 52, -60, 60, 0, 85 }, { "metal", 52, 54, -20, 20, 60, 63 },
                                    { "metal", 52, 54, -20, 20, 28, 31 } } },
  wardrobe = { Parts = { { "wood", 0, 58, -60, 60, 0, 210 }, { "dark", 58, 59, -1, 1, 8, 204 },
                         { "metal", 58, 61, -9, 9, 105, 109 } } },
  bookcase = { Parts = { { "wood", 0, 32, -55, 55, 0, 195 }, { "books", 32, 33, -50, 50, 10, 190 } } },
  television = { Parts = { { "wood", 0, 42, -70, 70, 0, 48 }, { "dark", 14, 20, -56, 56, 48, 120 },
                           { "screen", 20, 21, -52, 52, 56, 116 } } },
  counter = { Top = true, Parts = { { "stone", 0, 66, -92, 92, 85, 90 }, { "accent", 0, 62, -90, 90, 0, 85 },
                                    { "metal", 62, 64, -75, 75, 70, 73 } } },
  stove = { Parts = { { "white", 0, 62, -32, 32, 0, 88 }, { "dark", 3, 59, -29, 29, 88, 90 },
                      { "dark", 62, 63, -24, 24, 22, 62 } } },
  fridge = { Parts = { { "white", 0, 66, -36, 36, 0, 190 }, { "dark", 66, 67, -36, 36, 124, 126 },
                       { "metal", 66, 70, 24, 28, 80, 165 } } },
  bath = { Parts = { { "water", 8, 72, -80, 80, 0, 42 }, { "white", 0, 8, -88, 88, 0, 56 },
                     { "white", 72, 80, -88, 88, 0, 56 }, { "white", 8, 72, -88, -80, 0, 56 },
                     { "white", 8, 72, 80, 88, 0, 56 } } },
  toilet = { Parts = { { "white", 0, 20, -22, 22, 0, 82 }, { "white", 18, 64, -23, 23, 0, 44, Round = true } } },
  washstand = { Top = true, Parts = { { "stone", 0, 56, -62, 62, 80, 85 }, { "wood", 0, 52, -60, 60, 0, 80 },
                                      { "water", 0, 2, -45, 45, 115, 190 } } },
  plant = { Parts = { { "clay", 6, 44, -19, 19, 0, 38, Round = true },
                      { "leaves", 0, 50, -25, 25, 36, 135, Ball = true } } },
  floor_lamp = { Parts = { { "metal", 19, 23, -2, 2, 0, 145 }, { "shade", 0, 42, -21, 21, 145, 180, Round = true } } },
  picture = { Flat = true, Parts = { { "wood", 0, 3, -48, 48, 135, 205 }, { "art", 3, 4, -42, 42, 141, 199 } } },
}

local AISLE, DOOR_SWING, TRIES = 85, 125, 30

-- A rectangle { x0, y0, x1, y1 } against a side.
local function area(side, near, far, from, to)
  local a, b = shell.point(side, near, from, 0), shell.point(side, far, to, 0)
  return { math.min(a.X, b.X), math.min(a.Y, b.Y), math.max(a.X, b.X), math.max(a.Y, b.Y) }
end

local function touches(a, areas)
  for _, b in ipairs(areas) do
    if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4] then
      return true
    end
  end
  return false
end

-- `room.Taken` is where things stand, and `room.Clear` where a pawn must be able to.
function furniture.begin(room)
  room.Taken, room.Clear, room.Hung = {}, {}, {}
  for _, side in ipairs(room.Sides) do
    for _, opening in ipairs(side.Openings) do
      table.insert(room.Hung, area(side, 0, 30, opening.From - 12, opening.To + 12))
      if opening.Kind == "door" then
        table.insert(room.Clear, area(side, 0, DOOR_SWING + 40, opening.From - 25, opening.To + 25))
      end
    end
  end
end

local function extent(piece)
  local depth, half, height = 0, 0, 0
  for _, part in ipairs(piece.Parts) do
    depth, half, height = math.max(depth, part[3]), math.max(half, part[5]), math.max(height, part[7])
  end
  return depth, half, height
end

-- Returns the side that its back is toward, the distance from that, and its middle along it.
local function find_place(room, piece)
  local depth, half, height = extent(piece)
  for try = 1, TRIES do
    local side, is_free = build.pick(room.Sides), piece.Free and try <= TRIES / 2
    local across = room.High[side.Axis] - room.Low[side.Axis]
    local margin = shell.WALL + 2 + (is_free and AISLE or 0)
    local back = is_free and build.between(margin, across - margin - depth) or shell.WALL
    local low, high = side.From + margin + half, side.To - margin - half
    local middle = build.pick{ low, high, build.between(low, high), build.between(low, high) }
    local body, around = area(side, back, back + depth, middle - half, middle + half), is_free and AISLE or 0
    local aisle = area(side, back - around, back + depth + AISLE, middle - half - around, middle + half + around)
    local is_high = height > 110
    if low <= high and not (is_high and touches(body, room.Hung)) and (piece.Flat
       or not touches(body, room.Clear) and not touches(aisle, room.Taken)) then
      if is_high then
        table.insert(room.Hung, body)
      end
      if not piece.Flat then
        table.insert(room.Taken, body)
        table.insert(room.Clear, aisle)
      end
      return side, back, middle
    end
  end
end

local function spawn_part(part, look, side, back, middle)
  if not (part.Round or part.Ball) then
    return shell.block(side, look, back + part[2], back + part[3], middle + part[4], middle + part[5], part[6], part[7])
  end
  look.Location = shell.point(side, back + (part[2] + part[3]) / 2, middle, (part[6] + part[7]) / 2)
  look.Radius, look.Height = part[5], part[7] - part[6]
  return (part.Ball and World.SpawnCapsule or World.SpawnCylinder)(World, look)
end

-- Builds the piece if there is space for it. For one with a top, it returns that actor, and the two
-- places on it where a thing may lie, which leave the middle free.
function furniture.add(room, class, materials)
  local piece, first = PIECES[class], nil
  local side, back, middle = find_place(room, piece)
  for _, part in ipairs(side and piece.Parts or {}) do
    local material = materials[part[1]]
    local look = { Class = class, Color = material.Color, Texture = material.Texture,
                   TextureSize = material.TextureSize or 100, Emissive = material.Emissive, Data = { KeepLook = piece.Top } }
    local actor = spawn_part(part, look, side, back, middle)
    first = first or actor
  end
  if first and piece.Top then
    local top = piece.Parts[1]
    local inward, aside = back + (top[2] + top[3]) / 2 + 6, 0.62 * top[5]
    return first, { shell.point(side, inward, middle - aside, top[7]), shell.point(side, inward, middle + aside, top[7]) }
  end
end

-- A place where a pawn can stand.
function furniture.free_place(room)
  for _ = 1, 10 * TRIES do
    local x, y = build.between(room.Low[1] + 50, room.High[1] - 50), build.between(room.Low[2] + 50, room.High[2] - 50)
    local pawn = { x - 40, y - 40, x + 40, y + 40 }
    if not touches(pawn, room.Taken) and not touches({ x - 135, y - 135, x + 135, y + 135 }, room.Hung) then
      return FVector.new(x, y, 0)
    end
  end
end

return furniture
