-- Cross a dark dungeon to the green light. Its guards chase and throw fire, and two shots stop one.
local build = require("lib.build")
local floor_plan = require("lib.floor_plan")
local maze_walls = require("lib.maze_walls")
local task = require("lib.task")
local V, between = FVector.new, build.between

Params = task.params(60, "adds a room along each side, and three guards")

local ROOM, HEIGHT, EXIT_COLOR = 600, 330, "#3cff78"

local function look(class, texture, color)
  return { Class = class, Texture = texture, Color = color }
end

local function middle(room, z)
  return V((room.x + 0.5) * ROOM, (room.y + 0.5) * ROOM, z)
end

local function lamp(place, color, radius)
  World:SpawnLight{ Location = place, Color = color, Radius = radius }
  return World:SpawnSphere{ Class = "lamp", Location = place, Radius = 14, Color = color, Emissive = true,
                            Solid = false, CastsShadow = false, Data = { KeepLook = true } }
end

local function brazier(room)
  local place = middle(room, 65) + V(build.pick{ -225, 225 }, build.pick{ -225, 225 }, 0)
  World:SpawnCylinder{ Class = "lamp", Location = place, Radius = 14, Height = 130, Texture = "stone",
                       Color = "#8c8478", CastsShadow = false }
  lamp(place + V(0, 0, 78), "#ffb45c", between(650, 850))
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Survive",
    Goal = "Reach the green light. Two shots stop a guard, and five fireballs stop you.",
  }
  local size = params.difficulty + 2
  local rooms, order = floor_plan(size)
  maze_walls(rooms, size, { Room = ROOM, Height = HEIGHT, Beam = look("wall", "concrete", "#948c80"),
                            Walls = { look("wall", "stone", "#b8b4ac"), look("wall", "bricks", "#b09884"),
                                      look("wall", "stone", "#9cac94") } })
  build.block("floor", look("floor", "cobbles", "#aca698"), 0, 0, -20, size * ROOM, size * ROOM, 0)
  build.block("roof", look("ceiling", "stone", "#8c8880"), 0, 0, HEIGHT, size * ROOM, size * ROOM, HEIGHT + 20)
  World:SetFog{ Color = "#07070a", Start = 400, End = 1900 }
  World:ShowShots()
  task.start(middle(rooms[0], 0))

  local exit = middle(rooms[table.remove(order)], 0)
  World.Data.Exit, World.Data.Guards = exit, {}
  lamp(exit + V(0, 0, 260), EXIT_COLOR, 800)
  World:SpawnCylinder{ Name = "exit", Class = "exit", Location = exit + V(0, 0, 2), Radius = 90, Height = 4,
                       Color = EXIT_COLOR, Emissive = "#1c8040", Solid = false, Data = { KeepLook = true } }
  for i, number in ipairs(order) do
    if i % 2 == 1 then
      brazier(rooms[number])
    end
  end
  local lairs = build.shuffle{ table.unpack(order, 3) }
  for i = 1, 3 * params.difficulty do
    World.Data.Guards[i] = World:SpawnCharacter{
      Name = "guard_" .. i, Class = "enemy", Speed = 280, Color = "#c23a2e", Script = "actors/enemy.lua",
      Location = middle(rooms[lairs[i]], 98) + V(between(-150, 150), between(-150, 150), 0),
      Rotation = V(0, 0, between(0, 360)), Data = { KeepLook = true },
    }
  end
  task.apply(params)
end

local function nearest_in_sight(pawn)
  local nearest, least = nil, math.huge
  for _, guard in ipairs(World.Data.Guards) do
    local distance = guard:IsValid() and guard.Data.SeesPawn and task.distance(guard, pawn:GetLocation())
    if distance and distance < least then
      nearest, least = guard, distance
    end
  end
  return nearest
end

local function update(pawn)
  if not pawn.Data.Lantern then
    pawn.Data.Lantern = World:SpawnLight{ Parent = pawn, Color = "#ffe9c4", Intensity = 0.45, Radius = 650 }
    pawn:SetHealth(100)
    pawn:SetInstruction("find the green light, and shoot the guards before they burn you")
  end
  local guard = nearest_in_sight(pawn)
  pawn:SetObjective(guard and { Shoot = guard } or { GoTo = World.Data.Exit })
  if pawn:GetHealth() == 0 then
    task.fail(pawn, "died")
  elseif task.distance(pawn, World.Data.Exit) < 90 then
    task.succeed(pawn, "escaped")
  end
end

function BeginPlay()
  task.run(update)
end
