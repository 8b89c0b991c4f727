-- Gather apples in an orchard, and keep off the toadstools: the second one is fatal.
local build = require("lib.build")
local task = require("lib.task")
local V = FVector.new

Params = task.params(30, "adds two apples to gather, four toadstools and a tree")

local HALF_SIDE, TOUCH_WITHIN, POISON = 1000, 65, 50
local SPARE_APPLES = 2
local TURN_COST = 500 -- in centimetres, for a quarter turn, when the expert chooses an apple
local KEEP = { KeepLook = true }

local function apple(place)
  local fruit = World:SpawnSphere{ Class = "apple", Location = place + V(0, 0, 60), Radius = 32,
                                   Color = "#e8261c", Solid = false, Data = KEEP }
  World:SpawnBox{ Class = "apple", Parent = fruit, Location = V(0, 0, 38), Size = V(5, 5, 18),
                  Color = "#5a3a1c", Solid = false, Data = KEEP }
  return fruit
end

local function toadstool(place)
  local cap = World:SpawnSphere{ Class = "toadstool", Location = place + V(0, 0, 62), Radius = 42,
                                 Scale = V(1, 1, 0.5), Color = "#8a2be2", Solid = false, Data = KEEP }
  World:SpawnCylinder{ Class = "toadstool", Parent = cap, Location = V(0, 0, -34), Radius = 13,
                       Height = 56, Color = "#efe6d2", Solid = false, Data = KEEP }
  return cap
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Forage",
    Goal = "Walk into the apples to gather them. A second toadstool is fatal.",
  }
  local data, places = World.Data, build.scatter(2 * HALF_SIDE - 100, 6, 90)
  data.Wanted, data.Apples, data.Toadstools = 2 + 2 * params.difficulty, {}, {}
  World:AddObservation("apples", { Size = 1, Min = 0, Max = 8 })
  build.block("lawn", { Class = "floor", Texture = "grass", Color = "#8fc768" },
              -HALF_SIDE, -HALF_SIDE, -20, HALF_SIDE, HALF_SIDE, 0)
  build.enclose({ Class = "wall", Texture = "stone", Color = "#d6d0c2" },
                -HALF_SIDE, -HALF_SIDE, HALF_SIDE, HALF_SIDE, 220)
  for i = 1, data.Wanted + SPARE_APPLES do
    data.Apples[i] = apple(table.remove(places))
  end
  for i = 1, 4 * params.difficulty do
    data.Toadstools[i] = toadstool(table.remove(places))
  end
  for _ = 1, params.difficulty do
    build.tree(table.remove(places))
  end
  task.start(table.remove(places))
  task.apply(params)
end

-- Takes the one that the pawn touches out of the list and the world.
local function eat(pawn, things, event, reward)
  for i, thing in ipairs(things) do
    if task.distance(pawn, thing:GetLocation()) < TOUCH_WITHIN then
      table.remove(things, i):Destroy()
      GameMode:AddReward(pawn, reward)
      GameMode:RecordEvent(event, {}, pawn)
      return true
    end
  end
end

local function best_apple(pawn)
  local best, lowest = nil, math.huge
  for _, fruit in ipairs(World.Data.Apples) do
    local offset = fruit:GetLocation() - pawn:GetLocation()
    local cost = offset:Size() - TURN_COST * offset:GetNormalized():Dot(pawn:GetForwardDirection())
    if cost < lowest then
      best, lowest = fruit, cost
    end
  end
  return best
end

local function update(pawn)
  local data, own = World.Data, pawn.Data
  own.Apples = (own.Apples or 0) + (eat(pawn, data.Apples, "apple", 1) and 1 or 0)
  own.Poison = (own.Poison or 0) + (eat(pawn, data.Toadstools, "toadstool", -1) and POISON or 0)
  pawn:SetHealth(100 - own.Poison)
  pawn:SetInstruction(("gather %d red apples, and avoid the purple toadstools"):format(data.Wanted))
  pawn:SetObservation("apples", { own.Apples })
  local fruit = best_apple(pawn)
  pawn:SetObjective(fruit and { GoTo = fruit, Within = 30, Avoid = data.Toadstools })
  if own.Poison >= 100 then
    task.fail(pawn, "poisoned")
  elseif own.Apples == data.Wanted then
    task.succeed(pawn, "gathered")
  end
end

function BeginPlay()
  task.run(update)
end
