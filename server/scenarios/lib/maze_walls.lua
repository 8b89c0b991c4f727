-- Builds the walls of a floor_plan. `plan` has the side of a `Room`, their `Height`, a list of
-- looks for the `Walls`, and one for the `Beam` above the doorways.
local build = require("lib.build")

local HALF_WALL, DOOR_WIDTH, DOOR_HEIGHT = 20, 200, 250

-- One line of walls, running along Y if `across`, else along X. `doorways` are their middles, in
-- order. Each stretch between two is one box, and one beam spans them all, to keep drawing quick.
local function wall_line(plan, name, across, at, length, doorways)
  local function piece(suffix, style, from, to, bottom, top, half)
    if across then
      build.block(name .. suffix, style, at - half, from, bottom, at + half, to, top)
    else
      build.block(name .. suffix, style, from, at - half, bottom, to, at + half, top)
    end
  end
  local from = 0
  for i = 1, #doorways + 1 do
    local to = doorways[i] and doorways[i] - DOOR_WIDTH / 2 or length
    piece("_" .. i, build.pick(plan.Walls), from, to, 0, DOOR_HEIGHT, HALF_WALL)
    from = to + DOOR_WIDTH
  end
  piece("_beam", plan.Beam, 0, length, DOOR_HEIGHT, plan.Height, HALF_WALL + 8)
end

return function(rooms, size, plan)
  for _, across in ipairs{ true, false } do
    local line_stride, stride = across and size or 1, across and 1 or size
    for line = 0, size do
      local doorways = {}
      for i = 0, size - 1 do
        local number = line * line_stride + i * stride
        local along = line > 0 and line < size and rooms[number].doors[number - line_stride]
        if along then
          doorways[#doorways + 1] = (i + 0.5) * plan.Room + (along - 0.5) * DOOR_WIDTH
        end
      end
      local name = (across and "wall_x" or "wall_y") .. line
      wall_line(plan, name, across, line * plan.Room, size * plan.Room, doorways)
    end
  end
end
