-- Builds a house_plan: floors, walls, ceilings, windows, doors, lamps and the garden.
local build = require("lib.build")
local V, between, pick = FVector.new, build.between, build.pick

local shell = { WALL = 8 } -- each room has its own half of a wall, in its own look

local HEIGHT, DOOR_HEIGHT, SILL, WINDOW_TOP = 290, 225, 100, 230

-- A box against a side of a room: from `near` to `far` into the room, and `from` and `to` along it.
function shell.block(side, look, near, far, from, to, bottom, top)
  local a, b = side.At + side.Inward * near, side.At + side.Inward * far
  if side.Axis == 1 then
    return build.block(nil, look, math.min(a, b), from, bottom, math.max(a, b), to, top)
  end
  return build.block(nil, look, from, math.min(a, b), bottom, to, math.max(a, b), top)
end

function shell.point(side, inward, along, z)
  local across = side.At + side.Inward * inward
  return side.Axis == 1 and V(across, along, z) or V(along, across, z)
end

local function window(side, opening, style)
  local from, to, middle = opening.From, opening.To, (opening.From + opening.To) / 2
  local frame = { Class = "window", Color = style.Trim }
  shell.block(side, frame, -2, shell.WALL + 6, from - 6, to + 6, SILL - 5, SILL + 2)
  shell.block(side, frame, 1, 6, middle - 3, middle + 3, SILL, WINDOW_TOP)
  shell.block(side, frame, 2, 5, from, to, WINDOW_TOP - 45, WINDOW_TOP - 40)
  shell.block(side, { Class = "window", Visible = false }, 2, 5, from, to, SILL, WINDOW_TOP) -- the pane
end

local function wall(side, look, style)
  local from = side.From
  for _, opening in ipairs(side.Openings) do
    local is_window = opening.Kind == "window"
    shell.block(side, look, 0, shell.WALL, from, opening.From, 0, HEIGHT)
    shell.block(side, look, 0, shell.WALL, opening.From, opening.To, is_window and WINDOW_TOP or DOOR_HEIGHT, HEIGHT)
    if is_window then
      shell.block(side, look, 0, shell.WALL, opening.From, opening.To, 0, SILL)
      window(side, opening, style)
    end
    from = opening.To
  end
  shell.block(side, look, 0, shell.WALL, from, side.To, 0, HEIGHT)
end

function shell.room(room, floor, walls, style)
  local x0, y0, x1, y1 = room.Low[1], room.Low[2], room.High[1], room.High[2]
  floor.Class, walls.Class = "floor", "wall"
  build.block(nil, floor, x0, y0, -20, x1, y1, 0)
  build.block(nil, { Class = "ceiling", Color = "#f4f1ea" }, x0, y0, HEIGHT, x1, y1, HEIGHT + 20)
  for _, side in ipairs(room.Sides) do
    wall(side, walls, style)
  end
  local lamp = V((x0 + x1) / 2, (y0 + y1) / 2, HEIGHT - 5)
  World:SpawnCylinder{ Class = "lamp", Location = lamp, Radius = 26, Height = 10, Color = style.Light,
                       Emissive = style.Light, CastsShadow = false, Solid = false, Data = { KeepLook = true } }
  World:SpawnLight{ Location = lamp - V(0, 0, 40), Color = style.Light, Intensity = between(0.8, 1),
                    Radius = 1.5 * math.max(x1 - x0, y1 - y0) }
end

-- The leaf swings both ways, and starts `angle` degrees open.
function shell.door(door, angle, style)
  local side, from, to, out = door.Side, door.From, door.To, shell.WALL + 2
  local frame = { Class = "door_frame", Color = style.Trim }
  shell.block(side, frame, -out, out, from - 8, from + 1, 0, DOOR_HEIGHT - 4)
  shell.block(side, frame, -out, out, to - 1, to + 8, 0, DOOR_HEIGHT - 4)
  frame.Solid = false -- it overlaps the leaf, so that no light passes between them
  shell.block(side, frame, -out, out, from - 8, to + 8, DOOR_HEIGHT - 4, DOOR_HEIGHT + 8)

  local width, pivot = to - from - 10, door.Pivot
  local turn = FQuat.MakeFromEuler(0, 0, (side.Axis == 1 and 90 or 0) + (door.HangsLow and 0 or 180) + angle)
  local leaf = World:SpawnBox{
    Class = "door", Location = pivot + turn * V(width / 2, 0, DOOR_HEIGHT / 2), Rotation = turn,
    Size = V(width, 5, DOOR_HEIGHT - 6), Mass = 10, Texture = "door", TextureSize = 0, Color = style.Door,
    Data = { Hinged = true },
  }
  World:AddHinge{ Actor = leaf, Pivot = pivot, Min = -100 - angle, Max = 100 - angle }
  World:SpawnBox{ Class = "door", Parent = leaf, Location = V(width / 2 - 14, 0, -8), Size = V(14, 13, 4),
                  Color = "#b9a26a", Solid = false, CastsShadow = false }
end

function shell.garden(size)
  local x1, y1 = size[1] + 900, size[2] + 900
  build.block("lawn", { Class = "ground", Texture = "grass", Color = pick{ "#8fc768", "#a9c46a", "#7fb86e" } },
              -900, -900, -30, x1, y1, -10)
  build.enclose({ Class = "fence", Texture = pick{ "planks", "bricks", "stone" }, Color = "#c9ad8c" },
                -900, -900, x1, y1, 170, -30)
  for _, place in ipairs{ V(-550, between(0, size[2]), -10), V(x1 - 350, between(0, size[2]), -10),
                          V(between(0, size[1]), -550, -10), V(between(0, size[1]), y1 - 350, -10) } do
    build.tree(place)
  end
  local toward_sun = FQuat.MakeFromEuler(0, -between(25, 50), between(0, 360))
  World:SetSun{ Direction = toward_sun * V(1, 0, 0), Ambient = between(0.55, 0.7) }
end

return shell
