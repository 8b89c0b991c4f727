-- The ground plan of a house: rectangular rooms, with doors between them and windows to the outside.
--
-- A room has corners `Low` and `High`, each a list of X and Y, and four `Sides`. A side lies `At` a
-- coordinate on its `Axis` (1 for X, 2 for Y), and runs `From` and `To` along the other. The room is
-- toward `Inward` (1 or -1) of it. Its `Openings` are in order, each with a `Kind`, `From` and `To`.
local build = require("lib.build")
local between = build.between

local ROOM_AREA, SIDE_MIN = 500 * 480, 370
local DOOR_WIDTH, CORNER, PAWN_WIDTH = 120, 35, 70
local LOOP_CHANCE = 0.3

local function length(room, axis)
  return room.High[axis] - room.Low[axis]
end

local function larger(a, b)
  return length(a, 1) * length(a, 2) > length(b, 1) * length(b, 2)
end

-- Cuts across the longest side that any room has.
local function split(rooms)
  local room, axis = rooms[1], 1
  for _, other in ipairs(rooms) do
    for other_axis = 1, 2 do
      if length(other, other_axis) > length(room, axis) then
        room, axis = other, other_axis
      end
    end
  end
  local margin = math.min(math.max(SIDE_MIN, 0.33 * length(room, axis)), length(room, axis) / 2)
  local new = { Low = { table.unpack(room.Low) }, High = { table.unpack(room.High) } }
  new.Low[axis] = between(room.Low[axis] + margin, room.High[axis] - margin) // 10 * 10
  room.High[axis] = new.Low[axis]
  table.insert(rooms, new)
end

local function add_sides(room)
  room.Sides = {}
  for axis = 1, 2 do
    for _, inward in ipairs{ 1, -1 } do
      table.insert(room.Sides, { Room = room, Axis = axis, At = (inward > 0 and room.Low or room.High)[axis],
                                 From = room.Low[3 - axis], To = room.High[3 - axis], Inward = inward,
                                 Openings = {} })
    end
  end
end

-- Every stretch of wall that two rooms share and that has space for a door.
local function shared_walls(rooms)
  local walls = {}
  for _, a in ipairs(rooms) do
    for _, b in ipairs(rooms) do
      for axis = 1, 2 do
        local one, other = a.Sides[2 * axis], b.Sides[2 * axis - 1]
        local from, to = math.max(one.From, other.From), math.min(one.To, other.To)
        if one.At == other.At and from < to then
          one.IsInner, other.IsInner = true, true
          if to - from >= DOOR_WIDTH + 2 * CORNER then
            table.insert(walls, { one, other, From = from + CORNER, To = to - CORNER })
          end
        end
      end
    end
  end
  return walls
end

-- A door hangs at the end that is nearer to a corner, where it is out of the way. Returns nil if its
-- leaf could meet another's, since two can jam each other.
local function place_door(wall, doors)
  local side = wall[1]
  for _, from in ipairs(build.shuffle{ wall.From, wall.To - DOOR_WIDTH, between(wall.From, wall.To - DOOR_WIDTH) // 1 }) do
    local door = { Kind = "door", From = from, To = from + DOOR_WIDTH, Side = side }
    door.HangsLow = door.From - side.From < side.To - door.To
    local along, is_clear = door.HangsLow and door.From + 5 or door.To - 5, true
    door.Pivot = side.Axis == 1 and FVector.new(side.At, along, 0) or FVector.new(along, side.At, 0)
    for _, other in ipairs(doors) do
      is_clear = is_clear and door.Pivot:Distance(other.Pivot) > 2 * DOOR_WIDTH + PAWN_WIDTH
    end
    if is_clear then
      return door
    end
  end
end

-- A spanning tree of doors, with a few loops. Returns nil if that leaves a room out.
local function connect(rooms)
  local doors, group, groups = {}, {}, #rooms
  for i, room in ipairs(rooms) do
    group[room] = i
  end
  for _, wall in ipairs(build.shuffle(shared_walls(rooms))) do
    local kept, merged = group[wall[1].Room], group[wall[2].Room]
    local door = (kept ~= merged or math.random() < LOOP_CHANCE) and place_door(wall, doors)
    if door then
      groups = groups - (kept ~= merged and 1 or 0)
      for _, room in ipairs(rooms) do
        group[room] = group[room] == merged and kept or group[room]
      end
      table.insert(wall[1].Openings, door)
      table.insert(wall[2].Openings, door)
      table.insert(doors, door)
    end
  end
  return groups == 1 and doors or nil
end

local function add_windows(room)
  for _, side in ipairs(room.Sides) do
    if not side.IsInner and math.random() < 0.85 then
      local width = between(120, math.min(230, side.To - side.From - 140)) // 1
      local from = between(side.From + 65, side.To - 65 - width) // 1
      side.Openings = { { Kind = "window", From = from, To = from + width } }
    end
    table.sort(side.Openings, function(a, b) return a.From < b.From end)
  end
end

-- Returns the rooms, largest first, the doors, and the size of the rectangle that holds them.
local function house_plan(count)
  local cut = count + math.random(0, 1) -- a room that is left out makes an L, a U or a patio
  local width = math.sqrt(cut * ROOM_AREA * between(1, 1.7)) // 10 * 10
  local size = build.shuffle{ width, cut * ROOM_AREA / width // 10 * 10 }
  local rooms = { { Low = { 0, 0 }, High = { size[1], size[2] } } }
  while #rooms < cut do
    split(rooms)
  end
  rooms = { table.unpack(build.shuffle(rooms), 1, count) }
  table.sort(rooms, larger)
  local is_roomy = true
  for _, room in ipairs(rooms) do
    add_sides(room)
    is_roomy = is_roomy and math.min(length(room, 1), length(room, 2)) >= SIDE_MIN - 10
  end
  local doors = is_roomy and connect(rooms)
  if not doors then
    return house_plan(count)
  end
  for _, room in ipairs(rooms) do
    add_windows(room)
  end
  return rooms, doors, size
end

return house_plan
