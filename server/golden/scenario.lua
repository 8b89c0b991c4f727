-- Builds a course from everything that stock Lua leaves to the process or the processor.

local function heights_by_key()
  local heights = {}
  for i = 1, 12 do
    local keys = { "pillar" .. i, {}, function() return i end, i / 4, coroutine.create(type) }
    heights[keys[math.random(#keys)]] = 40 + 30 * math.random(4)
  end
  return heights
end

function Build(World, seed, params)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(9000, 0, 100), FVector.new(200, 200, 200))
  World:SpawnBox{ Name = "floor", Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }

  local pillars = {}
  for _, height in pairs(heights_by_key()) do
    pillars[#pillars + 1] = { height = height, distance = 300 * 1.07 ^ (#pillars + math.random()) }
  end
  table.sort(pillars, function(a, b) return a.height < b.height end) -- with many ties
  for i, pillar in ipairs(pillars) do
    World:SpawnBox{
      Name = "pillar" .. i,
      Location = FVector.new(pillar.distance * math.cos(i / 2), pillar.distance * math.sin(i / 2), pillar.height / 2),
      Size = FVector.new(80, 80, pillar.height),
      Script = i == 1 and "restless.lua" or nil,
    }
  end
end
