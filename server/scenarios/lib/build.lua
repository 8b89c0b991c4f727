-- Small tools for building a world out of boxes.
local build = {}

function build.between(low, high)
  return low + (high - low) * math.random()
end

function build.pick(choices)
  return choices[math.random(#choices)]
end

-- Spawns a box between two corners. `look` has the other keys of SpawnBox, and may be shared.
function build.block(name, look, x0, y0, z0, x1, y1, z1)
  look.Name = name
  look.Location = FVector.new((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2)
  look.Size = FVector.new(x1 - x0, y1 - y0, z1 - z0)
  return World:SpawnBox(look)
end

return build
