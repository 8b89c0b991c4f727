-- Small tools for building a world out of boxes.
local build = {}

function build.between(low, high)
  return low + (high - low) * math.random()
end

function build.pick(choices)
  return choices[math.random(#choices)]
end

function build.shuffle(list)
  for i = #list, 2, -1 do
    local j = math.random(i)
    list[i], list[j] = list[j], list[i]
  end
  return list
end

-- Places on the ground in random order: one in each cell of a square around the origin, and at
-- least `margin` from the cell's edges.
function build.scatter(side, cells, margin)
  local places, cell = {}, side / cells
  for i = 0, cells * cells - 1 do
    local x = i // cells * cell + build.between(margin, cell - margin)
    local y = i % cells * cell + build.between(margin, cell - margin)
    places[i + 1] = FVector.new(x - side / 2, y - side / 2, 0)
  end
  return build.shuffle(places)
end

-- Spawns a box between two corners. `look` has the other keys of SpawnBox, and may be shared.
function build.block(name, look, x0, y0, z0, x1, y1, z1)
  look.Name = name
  look.Location = FVector.new((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2)
  look.Size = FVector.new(x1 - x0, y1 - y0, z1 - z0)
  return World:SpawnBox(look)
end

-- Four walls around a rectangle, from `bottom`, or else from 0, up to `height`.
function build.enclose(look, x0, y0, x1, y1, height, bottom)
  bottom = bottom or 0
  build.block("wall_back", look, x0 - 30, y0 - 30, bottom, x0, y1 + 30, height)
  build.block("wall_front", look, x1, y0 - 30, bottom, x1 + 30, y1 + 30, height)
  build.block("wall_left", look, x0, y0 - 30, bottom, x1, y0, height)
  build.block("wall_right", look, x0, y1, bottom, x1, y1 + 30, height)
end

function build.tree(place)
  local height, radius = build.between(230, 300), build.between(80, 115)
  World:SpawnCylinder{ Class = "tree", Location = place + FVector.new(0, 0, height / 2), Radius = 18,
                       Height = height, Texture = "planks", Color = "#8a6240" }
  World:SpawnSphere{ Class = "tree", Location = place + FVector.new(0, 0, height + radius - 25),
                     Radius = radius, Texture = "grass", Color = build.pick{ "#5c9c48", "#79a844" } }
end

return build
