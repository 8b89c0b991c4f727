-- The ledge is too high to jump onto. Carry crates to it, and build steps.
local build = require("lib.build")
local task = require("lib.task")
local V, between = FVector.new, build.between

Params = task.params(90, "the number of steps that it takes")

local HALF_SIDE, LEDGE_X = 700, 450
local CRATE = V(95, 95, 80)
local JUMP_FROM_TOP = 115 -- from the highest step to the ledge
local GOLD = { KeepLook = true }

function Build(World, seed, params)
  World:SetDescription{
    Title = "Stack",
    Goal = "Build steps out of crates, and climb to the gold ball on the ledge.",
  }
  World:AddButton("use", { Key = "E", Help = "pick up or drop a crate" })
  World:AddPawnScript("actors/hands.lua")
  local data, height = World.Data, params.difficulty * CRATE.Z + JUMP_FROM_TOP
  data.Turn, data.Steps = FQuat.MakeFromEuler(0, 0, build.pick{ 0, 90, 180, 270 }), params.difficulty
  data.Y = between(-420, 420)

  build.block("floor", { Class = "floor", Texture = "concrete", Color = "#d2cec2", TextureSize = 300 },
              -HALF_SIDE, -HALF_SIDE, -20, HALF_SIDE, HALF_SIDE, 0)
  build.enclose({ Class = "wall", Texture = "bricks", Color = "#dcb49a" },
                -HALF_SIDE, -HALF_SIDE, HALF_SIDE, HALF_SIDE, height + 260)
  World:SpawnBox{ Name = "ledge", Class = "ledge", Texture = "stone", Color = "#b9c4d0", Rotation = data.Turn,
                  Location = data.Turn * V((LEDGE_X + HALF_SIDE) / 2, 0, height / 2),
                  Size = V(HALF_SIDE - LEDGE_X, 2 * HALF_SIDE, height) }
  data.Prize = World:SpawnSphere{ Name = "prize", Class = "ball", Radius = 35, Solid = false, Data = GOLD,
                                  Location = data.Turn * V(LEDGE_X + 140, data.Y, height + 130),
                                  Color = "#ffd21f", Emissive = "#806000" }

  local places = build.scatter(750, 3, 80)
  task.start(data.Turn * (table.remove(places) - V(270, 0, 0)))
  data.Crates = {}
  for i = 1, data.Steps * (data.Steps + 1) // 2 + 1 do
    data.Crates[i] = World:SpawnBox{
      Name = "crate_" .. i, Class = "crate", Size = CRATE, Mass = 30, Friction = 1.2, Data = { KeepLook = true },
      Location = data.Turn * (table.remove(places) + V(-270, 0, CRATE.Z / 2)), Rotation = V(0, 0, between(0, 90)),
      Texture = "crate", TextureSize = 0, Color = "#e3b06c",
    }
  end
  World:SetSun{ Direction = data.Turn * V(-0.35, 0.25, 0.9), Ambient = 0.7 }
  task.apply(params)
end

-- The crate whose centre is at about that place, and which is not yet part of the steps.
local function crate_at(place, used, held)
  for _, crate in ipairs(World.Data.Crates) do
    if not used[crate] and crate ~= held and task.distance(crate, place) < 45
       and math.abs(crate:GetLocation().Z - place.Z) < 30 then
      return crate
    end
  end
end

local function nearest_spare(pawn, used)
  local nearest, least = nil, math.huge
  for _, crate in ipairs(World.Data.Crates) do
    local distance = task.distance(crate, pawn:GetLocation())
    if not used[crate] and distance < least then
      nearest, least = crate, distance
    end
  end
  return nearest
end

-- The steps are built from the ledge outward, and each from the bottom up.
local function objective(pawn)
  local data, used, held = World.Data, {}, pawn:GetHeld()
  for step = 1, data.Steps do
    local base, below = data.Turn * V(LEDGE_X + 55 - 125 * step, data.Y, 0), nil
    for level = 0, data.Steps - step do
      local under = below and below:GetLocation() or base
      local crate = crate_at(V(under.X, under.Y, (level + 0.5) * CRATE.Z), used, held)
      if not crate then
        return { Carry = held or nearest_spare(pawn, used), To = below or base }
      end
      used[crate], below = true, crate
    end
  end
  return { GoTo = data.Prize }
end

local function update(pawn)
  local prize = World.Data.Prize:GetLocation()
  if pawn:GetLocation():Distance(prize) < 90 then
    return task.succeed(pawn, "climbed")
  end
  local is_on_ledge = pawn:GetLocation().Z > prize.Z - 50
  pawn:SetInstruction("stack the crates, and climb to the gold ball")
  pawn:SetObjective(is_on_ledge and { GoTo = World.Data.Prize } or objective(pawn))
end

function BeginPlay()
  task.run(update)
end
