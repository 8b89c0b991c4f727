-- Fetch the key that the instruction names, and leave by its door. Any other key ends the episode.
local build = require("lib.build")
local task = require("lib.task")
local V, block = FVector.new, build.block

Params = task.params(30, "adds a key, a door and two screens")

local HALF_YARD, HEIGHT, HALF_DOOR, DOOR_HEIGHT = 800, 320, 100, 250
local TAKE_WITHIN, REACH = 60, 260
local KEEP = { KeepLook = true }

local function key(color, place)
  local root = World:SpawnTrigger{ Name = color.Name .. "_key", Location = place + V(0, 0, 100),
                                   Size = V(70, 70, 120), Rotation = V(0, 0, 360 * math.random()) }
  local function part(spawn, keys)
    keys.Parent, keys.Class, keys.Color, keys.Solid, keys.Data = root, "key", color.Color, false, KEEP
    spawn(World, keys)
  end
  part(World.SpawnSphere, { Location = V(0, 0, 36), Radius = 24 })
  part(World.SpawnBox, { Location = V(0, 0, -20), Size = V(13, 13, 80) })
  part(World.SpawnBox, { Location = V(0, 18, -52), Size = V(11, 26, 12) })
  part(World.SpawnBox, { Location = V(0, 15, -30), Size = V(11, 20, 12) })
  return root
end

-- One side of the yard, with a door of that colour if there is one.
local function side(yaw, color)
  local turn, y = FQuat.MakeFromEuler(0, 0, yaw), build.between(-500, 500)
  local function piece(keys, from, to, bottom, top, thickness)
    keys.Location, keys.Rotation = turn * V(HALF_YARD + 20, (from + to) / 2, (bottom + top) / 2), turn
    keys.Size = V(thickness, to - from, top - bottom)
    return World:SpawnBox(keys)
  end
  local wall = { Class = "wall", Texture = "bricks", Color = "#dccdb4" }
  if not color then
    return piece(wall, -HALF_YARD, HALF_YARD + 40, 0, HEIGHT, 40)
  end
  piece(wall, -HALF_YARD, y - HALF_DOOR, 0, HEIGHT, 40)
  piece(wall, y + HALF_DOOR, HALF_YARD + 40, 0, HEIGHT, 40)
  piece(wall, y - HALF_DOOR, y + HALF_DOOR, DOOR_HEIGHT, HEIGHT, 40)
  return piece({ Name = color.Name .. "_door", Class = "door", Texture = "planks", Color = color.Color,
                 Data = { KeepLook = true, Outside = turn * V(HALF_YARD + 200, y, 0) } },
               y - HALF_DOOR, y + HALF_DOOR, 0, DOOR_HEIGHT, 16)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Keys",
    Goal = "Fetch the key of the named colour, and unlock its door. Any other key ends the episode.",
  }
  World:AddButton("use", { Key = "E", Help = "unlock a door" })
  World:AddObservation("key", { Size = #task.COLORS, Min = 0, Max = 1 })
  block("lawn", { Class = "floor", Texture = "grass", Color = "#8fc768" }, -3000, -3000, -22, 3000, 3000, -2)
  block("yard", { Class = "floor", Texture = "cobbles", Color = "#c9c2b2" },
        -HALF_YARD, -HALF_YARD, -20, HALF_YARD, HALF_YARD, 0)

  local data, places = World.Data, build.scatter(2 * HALF_YARD - 300, 4, 110)
  local colors = build.shuffle{ table.unpack(task.COLORS) }
  data.Keys, data.Doors, data.Color = {}, {}, colors[1]
  for i, yaw in ipairs(build.shuffle{ 0, 90, 180, 270 }) do
    local color = i <= params.difficulty + 1 and colors[i]
    data.Doors[i] = side(yaw, color)
    data.Keys[i] = color and key(color, table.remove(places)) or nil
  end
  for _ = 1, 2 * params.difficulty - 2 do
    World:SpawnBox{ Class = "wall", Location = table.remove(places) + V(0, 0, 110), Size = V(30, 200, 220),
                    Rotation = V(0, 0, build.pick{ 0, 90 }), Texture = "stone", Color = "#c4ccd6" }
  end
  task.start(table.remove(places))
  task.apply(params)
end

local function faces(pawn, door)
  local hit = World:Raycast(pawn:GetEyeLocation(), pawn:GetViewDirection(), REACH)
  return hit and hit.Actor == door
end

local function update(pawn)
  local data = World.Data
  local wanted, others, door = data.Keys[1], { table.unpack(data.Keys, 2) }, data.Doors[1]
  for _, other in ipairs(others) do
    if task.distance(pawn, other:GetLocation()) < TAKE_WITHIN then
      return task.fail(pawn, "wrong_key")
    end
  end
  if wanted:IsValid() and task.distance(pawn, wanted:GetLocation()) < TAKE_WITHIN then
    wanted:Destroy()
    GameMode:AddReward(pawn, 1)
    GameMode:RecordEvent("take", { key = data.Color.Name }, pawn)
  elseif not wanted:IsValid() and not data.IsOpen and pawn:WasPressed("use") and faces(pawn, door) then
    data.IsOpen = true
    GameMode:AddReward(pawn, 1)
    GameMode:RecordEvent("unlock", { door = data.Color.Name }, pawn)
  elseif data.IsOpen and door:IsValid() then -- it sinks into the ground
    door:AddWorldLocation(V(0, 0, -25))
    if door:GetLocation().Z < -DOOR_HEIGHT / 2 then
      door:Destroy()
    end
  end

  local here = pawn:GetLocation()
  if math.max(math.abs(here.X), math.abs(here.Y)) > HALF_YARD + 60 then
    return task.succeed(pawn, "escaped")
  end
  pawn:SetInstruction(("fetch the %s key and leave by its door"):format(data.Color.Name))
  pawn:SetObservation("key", task.one_hot(not wanted:IsValid() and data.Color))
  pawn:SetObjective(wanted:IsValid() and { GoTo = wanted, Within = 30, Avoid = others }
                    or data.IsOpen and { GoTo = door.Data.Outside, Avoid = others }
                    or { Use = door, Avoid = others })
end

function BeginPlay()
  task.run(update)
end
