-- The default course: a slalom, a hurdle, a gate, one target and the goal. Lengths are centimetres.
Params = {
  seconds = { Default = 60.0, Min = 0.1, Max = 86400, Help = "the time limit" },
  vary = { Default = false, Help = "let the seed choose colours, textures, sun and sky" },
}

local V = FVector.new
local HALF_WIDTH, GAP_WIDTH = 400, 240
local WALL, BLOCK, GATE, ARCH, CRATE = "#e8dccc", "#4284f0", "#9e6cdc", "#ffe242", "#b6804c"

local function between(low, high)
  return low + (high - low) * math.random()
end

local function box(name, class, location, size, color, checker)
  World:SpawnBox{ Name = name, Class = class, Location = location, Size = size, Color = color, Checker = checker }
end

local function gate_side(name, from_y, to_y)
  box(name, "wall", V(2400, (from_y + to_y) / 2, 100), V(80, to_y - from_y, 200), GATE)
end

-- Each has its own stretch of wall, clear of the hurdle, the gate and the arch.
local function crate(name, near_x)
  local side = between(40, 70)
  local x = near_x + between(-130, 130)
  local y = (math.random() < 0.5 and -1 or 1) * (HALF_WIDTH - 0.75 * side)
  World:SpawnBox{ Name = name, Class = "crate", Location = V(x, y, side / 2), Size = V(side, side, side),
                  Rotation = V(0, 0, between(-30, 30)), Color = CRATE, Solid = false }
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Range",
    Goal = "Run the course to the yellow arch. Shoot the target on your way.",
  }
  World:AddStart(V(100, 0, 96))
  World:SetGoal(V(3100, 0, 100), V(200, 600, 250))
  World:SetTimeLimit(params.seconds)

  box("floor", "floor", V(1600, 0, -10), V(3400, 800, 20), "#9cb478", 100)
  box("wall_left", "wall", V(1600, -410, 125), V(3400, 20, 250), WALL, 125)
  box("wall_right", "wall", V(1600, 410, 125), V(3400, 20, 250), WALL, 125)

  for i, y in ipairs{ 160, -160, 160 } do
    box("slalom_" .. i, "block", V(350 + 350 * i, y + between(-30, 30), 90), V(120, 120, 180), BLOCK)
  end
  box("hurdle", "hurdle", V(1800, 0, 30), V(40, 650, 60), "#ec3e42")

  local gap_y = between(-100, 100)
  gate_side("gate_left", -HALF_WIDTH, gap_y - GAP_WIDTH / 2)
  gate_side("gate_right", gap_y + GAP_WIDTH / 2, HALF_WIDTH)

  World:SpawnTarget{ Name = "target_alpha", Class = "target", Location = V(2940, 0, 170), Size = V(20, 120, 120) }
  box("arch_left", "goal", V(3100, -320, 130), V(40, 40, 260), ARCH)
  box("arch_right", "goal", V(3100, 320, 130), V(40, 40, 260), ARCH)
  box("arch_top", "goal", V(3100, 0, 280), V(40, 680, 40), ARCH)

  for i, x in ipairs{ 400, 780, 1160, 1540, 2100, 2720 } do
    crate("crate_" .. i, x)
  end

  if params.vary then
    require("lib.vary")(World)
  end
end
