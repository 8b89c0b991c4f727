-- Two players in two lanes. A gate is open only while the other player stands on the plate of its
-- colour, so they take turns. Both succeed when both have reached the end.
local build = require("lib.build")
local task = require("lib.task")
local V, between, block = FVector.new, build.between, build.block

Params = task.params(60, "the number of gates in each lane")

local SECTION, WIDTH, HEIGHT = 600, 600, 280
local HALF_GATE, PLATE_RADIUS, GATE_SPEED = 90, 70, 28
local WALL = { Class = "wall", Texture = "panels", Color = "#cdd3da" }

-- Lane 1 lies toward -Y and lane 2 toward +Y, or the other way round.
local function lane_y(lane, out)
  return (2 * lane - 3) * World.Data.Mirror * out
end

-- The gate ends its section. Its plate is in the other lane, in `plate_section`.
local function gate(lane, section, plate_section, color)
  local x, y = section * SECTION, lane_y(lane, between(170, WIDTH - 150))
  local low, high = math.min(0, lane_y(lane, WIDTH)), math.max(0, lane_y(lane, WIDTH))
  block("wall", WALL, x - 15, low, 0, x + 15, y - HALF_GATE, HEIGHT)
  block("wall", WALL, x - 15, y + HALF_GATE, 0, x + 15, high, HEIGHT)
  local plate = World:SpawnCylinder{
    Name = color.Name .. "_plate", Class = "plate", Radius = PLATE_RADIUS, Height = 6, Color = color.Color,
    Location = V(plate_section * SECTION - between(130, SECTION - 130), lane_y(3 - lane, between(120, WIDTH - 120)), 3),
    Solid = false, Data = { KeepLook = true },
  }
  return block(color.Name .. "_gate",
               { Class = "gate", Texture = "grate", Color = color.Color,
                 Data = { KeepLook = true, Lane = lane, Plate = plate, Color = color.Name } },
               x - 8, y - HALF_GATE, 0, x + 8, y + HALF_GATE, HEIGHT)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Relay",
    Goal = "For two players. Stand on a plate to open your partner's gate, until both of you reach the end.",
  }
  World:SetMatchSize(2)
  local data, length = World.Data, (params.difficulty + 1) * SECTION
  data.Mirror, data.Gates, data.Pawns, data.EndX = build.pick{ -1, 1 }, {}, {}, length - 150
  block("floor", { Class = "floor", Texture = "tiles", Color = "#c9c4b8" }, 0, -WIDTH, -20, length, WIDTH, 0)
  block("finish", { Class = "finish", Checker = 50, Color = "#ffffff", Solid = false, Data = { KeepLook = true } },
        data.EndX, -WIDTH, 0, length, WIDTH, 2)
  build.enclose(WALL, 0, -WIDTH, length, WIDTH, HEIGHT)
  -- They can see each other through the gap.
  block("fence", WALL, 0, -10, 0, length, 10, 90)
  block("rail", WALL, 0, -10, 215, length, 10, HEIGHT)

  -- In the order in which they must be passed.
  local colors = build.shuffle{ table.unpack(task.COLORS) }
  for section = 1, params.difficulty do
    table.insert(data.Gates, gate(1, section, section, table.remove(colors)))
    table.insert(data.Gates, gate(2, section, section + 1, table.remove(colors)))
  end
  for _, lane in ipairs(build.shuffle{ 1, 2 }) do
    task.start(V(70, lane_y(lane, between(100, WIDTH - 100)), 0), between(-60, 60))
  end
  World:SetSun{ Direction = V(-0.3, 0.15, 0.94), Ambient = 0.72 }
  task.apply(params)
end

local function lane_of(pawn)
  return pawn:GetLocation().Y * lane_y(1, 1) > 0 and 1 or 2
end

-- A gate sinks while its plate is pressed, and does not rise under a pawn.
local function move_gate(gate)
  local place, is_open = gate:GetLocation(), false
  for _, pawn in ipairs(World:GetPawns()) do
    is_open = is_open or task.distance(pawn, gate.Data.Plate:GetLocation()) < PLATE_RADIUS
              or place.Z < 0 and task.distance(pawn, place) < HALF_GATE + 40
  end
  local z = is_open and math.max(place.Z - GATE_SPEED, -HEIGHT / 2 - 1) or math.min(place.Z + GATE_SPEED, HEIGHT / 2)
  if z ~= place.Z then
    gate:AddWorldLocation(V(0, 0, z - place.Z))
  end
end

local function update(pawn)
  local data, lane = World.Data, lane_of(pawn)
  data.Pawns[lane] = pawn
  for _, gate in ipairs(data.Gates) do
    local place, runner = gate:GetLocation(), data.Pawns[gate.Data.Lane]
    if not runner or runner:GetLocation().X < place.X + 60 then
      if gate.Data.Lane == lane then
        pawn:SetInstruction(("go through the %s gate when your partner opens it"):format(gate.Data.Color))
        pawn:SetObjective{ GoTo = V(place.X + (place.Z < 0 and 130 or -130), place.Y, 0) }
      else
        pawn:SetInstruction(("stand on the %s plate until your partner is through"):format(gate.Data.Color))
        pawn:SetObjective{ GoTo = gate.Data.Plate, Within = 30 }
      end
      return
    end
  end
  pawn:SetInstruction("go to the white strip at the end")
  pawn:SetObjective{ GoTo = V(data.EndX + 70, lane_y(lane, WIDTH / 2), 0) }
  if math.min(data.Pawns[1]:GetLocation().X, data.Pawns[2]:GetLocation().X) > data.EndX then
    task.succeed(pawn, "both_through")
  end
end

function BeginPlay()
  task.run(update)
end

function Tick()
  for _, gate in ipairs(World.Data.Gates) do
    move_gate(gate)
  end
end
