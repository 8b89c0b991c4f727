-- A furnished house, different for each seed. Find the thing that the instruction names, and put it
-- on a piece of furniture in another room.
local build = require("lib.build")
local furniture = require("lib.furniture")
local house_plan = require("lib.house_plan")
local shell = require("lib.house_shell")
local style = require("lib.house_style")
local task = require("lib.task")
local V, pick = FVector.new, build.pick

Params = task.params(90, "adds rooms and things, and shuts more doors")

-- From the largest to the smallest. A small house has those of low `Rank`.
local ROOMS = {
  { Rank = 1, Name = "living room", "sofa", "coffee_table", "television", "armchair", "bookcase", "floor_lamp", "plant" },
  { Rank = 2, Name = "kitchen", IsWet = true, "counter", "table", "fridge", "stove", "chair", "chair" },
  { Rank = 6, Name = "dining room", "table", "dresser", "chair", "chair", "plant" },
  { Rank = 3, Name = "bedroom", "bed", "dresser", "wardrobe", "floor_lamp" },
  { Rank = 4, Name = "study", "desk", "bookcase", "chair", "armchair", "plant" },
  { Rank = 7, Name = "hall", "dresser", "wardrobe", "plant" },
  { Rank = 5, Name = "bathroom", IsWet = true, "washstand", "bath", "toilet" },
}
local NEEDS_ROOM_NAME = { table = true, dresser = true, counter = true }

-- Each has a body, and perhaps a detail that follows it.
local THINGS = {
  mug = { Radius = 9, Height = 19, Detail = { Location = V(0, 12, 0), Size = V(3, 8, 11) } },
  bottle = { Radius = 7, Height = 26, Detail = { Location = V(0, 0, 18), Size = V(5, 5, 11) } },
  bowl = { Radius = 15, Height = 10, Detail = { Location = V(0, 0, 5), Radius = 12.5, Height = 0.6, Color = "#f2eee4" } },
  book = { Size = V(30, 22, 8), Detail = { Location = V(0, 1, 0), Size = V(30.6, 21, 5), Color = "#f2eee4" } },
  box = { Size = V(20, 20, 20), Detail = { Size = V(20.6, 4, 20.6), Color = "#f2eee4" } },
}

local function spawn(keys)
  return (keys.Radius and World.SpawnCylinder or World.SpawnBox)(World, keys)
end

local function thing(class, color, place)
  local shape, keep = THINGS[class], { KeepLook = true }
  local body = spawn{ Name = color.Name .. "_" .. class, Class = class, Color = color.Color, Mass = 0.5, Friction = 1,
                      Radius = shape.Radius, Height = shape.Height, Size = shape.Size, Data = keep,
                      Location = place + V(0, 0, (shape.Height or shape.Size.Z) / 2),
                      Rotation = V(0, 0, build.between(0, 360)) }
  local detail = shape.Detail
  spawn{ Parent = body, Class = class, Color = detail.Color or color.Color, Location = detail.Location, Data = keep,
         Radius = detail.Radius, Height = detail.Height, Size = detail.Size, Solid = false, CastsShadow = false }
  return body
end

-- Adds the room's tops to the list, and the places on them to `spots`.
local function furnish(room, kind, house, tops, spots)
  local floor, walls, materials = style.room(house, kind.IsWet)
  shell.room(room, floor, walls, house)
  furniture.begin(room)
  for _, class in ipairs(kind) do
    local actor, places = furniture.add(room, class, materials)
    if actor then
      local name = (NEEDS_ROOM_NAME[class] and kind.Name .. " " or "") .. class:gsub("_", " ")
      table.insert(tops, { Actor = actor, Name = name, Room = room })
      for _, place in ipairs(places) do
        table.insert(spots, { Place = place, Room = room })
      end
    end
  end
  furniture.add(room, "picture", materials)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "House",
    Goal = "Find the named thing, and put it on the named piece of furniture.",
  }
  World:AddButton("use", { Key = "E", Help = "pick up, put down or open" })
  World:AddPawnScript("actors/hands.lua")
  World:AddObservation("holding", { Size = 1, Min = 0, Max = 1 })
  local count = 2 * params.difficulty + math.random(0, 1)
  local rooms, doors, size = house_plan(count)
  local house, tops, spots, built = style.house(), {}, {}, 0
  for _, kind in ipairs(ROOMS) do
    if kind.Rank <= count then
      built = built + 1
      furnish(rooms[built], kind, house, tops, spots)
    end
  end
  for _, door in ipairs(doors) do
    local is_shut = math.random() < 0.25 * (params.difficulty - 1)
    shell.door(door, is_shut and 0 or pick{ -90, 90 }, house)
  end
  shell.garden(size)

  -- No two things have the same name, but they share kinds and colours.
  local kinds, data = {}, World.Data
  for _, class in ipairs{ "mug", "bottle", "bowl", "book", "box" } do
    for _, color in ipairs(task.COLORS) do
      table.insert(kinds, { Class = class, Color = color })
    end
  end
  build.shuffle(kinds)
  build.shuffle(spots)
  for i = math.min(#spots, 2 + 3 * params.difficulty), 1, -1 do
    data.Thing = thing(kinds[i].Class, kinds[i].Color, spots[i].Place)
  end
  local target
  for _, top in ipairs(build.shuffle(tops)) do
    target = top.Room ~= spots[1].Room and top or target
  end
  data.Top = target.Actor
  data.Instruction = ("put the %s %s on the %s"):format(kinds[1].Color.Name, kinds[1].Class, target.Name)

  local start
  repeat
    start = furniture.free_place(pick(rooms))
  until start
  task.start(start)
  task.apply(params)
end

local function is_in_place(body)
  local below = World:Raycast(body:GetLocation(), V(0, 0, -1), 20, { Ignore = body })
  return below and below.Actor == World.Data.Top and body:GetVelocity():Size() < 5
end

local function update(pawn)
  local data, held = World.Data, pawn:GetHeld()
  pawn:SetInstruction(data.Instruction)
  pawn:SetObservation("holding", { held and 1 or 0 })
  pawn:SetObjective{ Carry = data.Thing, To = data.Top }
  if held == data.Thing and not data.WasFound then
    data.WasFound = true
    GameMode:AddReward(pawn, 1)
  elseif held ~= data.Thing and is_in_place(data.Thing) then
    task.succeed(pawn, "placed")
  end
end

function BeginPlay()
  task.run(update)
end
