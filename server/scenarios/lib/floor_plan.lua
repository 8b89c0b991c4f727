-- A square of rooms that are all connected. Rooms are numbered from 0, as x * size + y, and each has
-- `doors`: by the number of the room beyond, how far along their wall the doorway is, from 0 to 1.
local LOOP_CHANCE = 0.04

local function neighbours(size, number)
  local x, y, found = number // size, number % size, {}
  if x > 0 then found[#found + 1] = number - size end
  if x < size - 1 then found[#found + 1] = number + size end
  if y > 0 then found[#found + 1] = number - 1 end
  if y < size - 1 then found[#found + 1] = number + 1 end
  return found
end

-- Digs on as far as it can before it turns back, which makes for long ways.
local function dig(rooms, size, number)
  rooms[number] = { x = number // size, y = number % size, doors = {} }
  local beyond = neighbours(size, number)
  while #beyond > 0 do
    local other = table.remove(beyond, math.random(#beyond))
    local is_new = not rooms[other]
    if is_new then
      dig(rooms, size, other)
    end
    if is_new or math.random() < LOOP_CHANCE then
      local along = math.random()
      rooms[number].doors[other], rooms[other].doors[number] = along, along
    end
  end
end

-- All the rooms' numbers, from room 0 to the one that is the most doors away.
local function by_distance(rooms, size)
  local order, seen = { 0 }, { [0] = true }
  for _, number in ipairs(order) do
    for _, other in ipairs(neighbours(size, number)) do
      if rooms[number].doors[other] and not seen[other] then
        seen[other] = true
        order[#order + 1] = other
      end
    end
  end
  return order
end

return function(size)
  local rooms = {}
  dig(rooms, size, 0)
  return rooms, by_distance(rooms, size)
end
