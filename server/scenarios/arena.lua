-- Two teams fight in a walled yard. Each half is the other turned about the centre, so the cover is
-- fair.
Params = {
  pawns = { Default = 8, Min = 2, Max = 16, Help = "the size of a match" },
  seconds = { Default = 60.0, Min = 0.1, Max = 3600, Help = "each episode's length" },
  vary = { Default = false, Help = "let the seed choose colours, textures, sun and sky" },
}

local build = require("lib.build")
local combat = require("lib.combat")
local V, between, block = FVector.new, build.between, build.block

local HALF_LENGTH, HALF_WIDTH, BASE_DEPTH = 1700, 1100, 400
local WALL, WALL_HEIGHT = 40, 360
local STARTS_PER_TEAM = 8

local TEAMS = {
  { Name = "red", Side = -1, Color = "#f0402f", Paint = "#eba394" },
  { Name = "blue", Side = 1, Color = "#2f7bf5", Paint = "#9dbdf0" },
}

local FLOOR = { Class = "floor", Texture = "concrete", Color = "#d8d4c8", TextureSize = 400 }
local BRICK = { Class = "wall", Texture = "bricks", Color = "#d9c7a8" }
local STONE = { Class = "column", Texture = "stone", Color = "#c4ccd6" }
local CRATE = { Class = "crate", Texture = "crate", Color = "#e3b877", TextureSize = 0 }
local PANEL = { Class = "wall", Texture = "panels", Color = "#9fc2ad" }

-- The eye is 162 above the floor, so one can shoot over a crate and not over the rest.
local COVER = {
  { Name = "crate", Look = CRATE, Size = V(120, 120, 120) },
  { Name = "column", Look = STONE, Size = V(130, 130, 320) },
  { Name = "screen", Look = PANEL, Size = V(40, 280, 230) },
  { Name = "screen", Look = PANEL, Size = V(240, 40, 230) },
}

-- Like build.block, for corners given in the half of positive X.
local function team_block(team, name, look, x0, y0, z0, x1, y1, z1)
  if team.Side < 0 then
    x0, y0, x1, y1 = -x1, -y1, -x0, -y0
  end
  block(team.Name .. "_" .. name, look, x0, y0, z0, x1, y1, z1)
end

local function base(team)
  local front, outside = HALF_LENGTH - BASE_DEPTH, HALF_WIDTH + WALL
  local floor = { Class = "floor", Texture = "tiles", Color = team.Paint }
  local wall = { Class = "wall", Texture = "tech", Color = team.Paint }
  team_block(team, "floor", floor, front, -HALF_WIDTH, -20, HALF_LENGTH, HALF_WIDTH, 0)
  team_block(team, "wall", wall, HALF_LENGTH, -outside, 0, HALF_LENGTH + WALL, outside, WALL_HEIGHT)
  team_block(team, "shelter_1", wall, front, -850, 0, front + WALL, -250, 230)
  team_block(team, "shelter_2", wall, front, 250, 0, front + WALL, 850, 230)
end

-- Behind the shelters, and facing the other team.
local function starts(team)
  local list = {}
  for i = 0, STARTS_PER_TEAM - 1 do
    local y = (i % 2 * 2 - 1) * (340 + 140 * (i // 2))
    list[i + 1] = { Location = V(team.Side * (HALF_LENGTH - 120), team.Side * y, 98.15),
                    Yaw = team.Side < 0 and 0 or 180 }
  end
  return list
end

-- At most one piece to a cell, and clear of its edges, so that there is always a way between two.
local function cover()
  local columns, rows, margin = 2, 4, 65
  local cell, count = V(480, 2 * HALF_WIDTH / rows, 0), 0
  for column = 0, columns - 1 do
    for row = 0, rows - 1 do
      if math.random() < 0.8 then
        local piece = build.pick(COVER)
        local size = piece.Size
        local x = 160 + column * cell.X + between(margin, cell.X - margin - size.X)
        local y = -HALF_WIDTH + row * cell.Y + between(margin, cell.Y - margin - size.Y)
        count = count + 1
        for _, team in ipairs(TEAMS) do
          team_block(team, piece.Name .. "_" .. count, piece.Look, x, y, 0, x + size.X, y + size.Y, size.Z)
        end
      end
    end
  end
  local half = between(110, 220)
  block("tower", STONE, -90, -half, 0, 90, half, 440)
end

function Build(World, seed, params)
  World:SetDescription{
    Title = "Arena",
    Goal = "Shoot the other team. The team with more kills wins when the time is up.",
  }
  World:SetMatchSize(params.pawns)
  World:SetTimeLimit(params.seconds)
  World:ShowShots()

  local front = HALF_LENGTH - BASE_DEPTH
  block("floor", FLOOR, -front, -HALF_WIDTH, -20, front, HALF_WIDTH, 0)
  block("wall_left", BRICK, -HALF_LENGTH, -HALF_WIDTH - WALL, 0, HALF_LENGTH, -HALF_WIDTH, WALL_HEIGHT)
  block("wall_right", BRICK, -HALF_LENGTH, HALF_WIDTH, 0, HALF_LENGTH, HALF_WIDTH + WALL, WALL_HEIGHT)
  cover()

  World.Data.Teams = {}
  for number, team in ipairs(TEAMS) do
    base(team)
    local list = starts(team)
    World:AddStart(list[1].Location, list[1].Yaw)
    World.Data.Teams[number] = { Color = team.Color, Starts = list }
  end
  -- Behind each gap between the shelters, so that a base shows its team's colour from afar.
  for _, team in ipairs(TEAMS) do
    World:SpawnLight{ Name = team.Name .. "_lamp", Location = V(team.Side * (HALF_LENGTH - 120), 0, 220),
                      Color = team.Color, Radius = 450 }
  end
  -- From the side, so that both teams are lit alike.
  World:SetSun{ Direction = V(0, 0.5, 0.85), Ambient = 0.72 }

  if params.vary then
    require("lib.vary")(World)
  end
end

function BeginPlay()
  combat.begin(World.Data.Teams)
end
