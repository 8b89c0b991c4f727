-- A furnished room with two lamps, a spot light and a window, in which four characters walk.
local V = FVector.new
local WALL = { Texture = "bricks", Color = "#e3c9a8", TextureSize = 200 }
local FLOOR = { Texture = "planks", Color = "#c28f5c", TextureSize = 200 }
local PLAIN, WOOD, CLOTH = { Color = "#f4f1ea" }, { Texture = "planks", Color = "#9a6a40" }, { Color = "#5a7fb0" }
local CORNERS = { V(-300, -220, 98), V(300, -220, 98), V(300, 220, 98), V(-300, 220, 98) }

local function block(look, x0, y0, z0, x1, y1, z1)
  World:SpawnBox{ Location = V(x0 + x1, y0 + y1, z0 + z1) / 2, Size = V(x1 - x0, y1 - y0, z1 - z0),
                  Texture = look.Texture, Color = look.Color, TextureSize = look.TextureSize }
end

local function legs(x0, y0, x1, y1, height)
  for _, at in ipairs{ V(x0, y0, 0), V(x0, y1, 0), V(x1, y0, 0), V(x1, y1, 0) } do
    World:SpawnCylinder{ Location = at + V(0, 0, height / 2), Radius = 3, Height = height, Color = WOOD.Color }
  end
end

local function chair(x, y, back)
  legs(x - 18, y - 18, x + 18, y + 18, 42)
  block(WOOD, x - 22, y - 22, 42, x + 22, y + 22, 46)
  block(WOOD, x - 22, y + back - 2, 46, x + 22, y + back + 2, 92)
end

local function lamp(place, color)
  World:SpawnSphere{ Location = place, Radius = 12, Color = color, Emissive = true }
  World:SpawnLight{ Location = place, Color = color, Radius = 900, Intensity = 0.8 }
end

function Build(World)
  World:AddStart(V(-440, -340, 98), 40)
  World:SetTimeLimit(600)
  World:SetSun{ Direction = V(0.3, 1, 0.7), Ambient = 0.3 }
  block(FLOOR, -500, -400, -20, 500, 400, 0)
  block(PLAIN, -500, -400, 300, 500, 400, 320)
  block(WALL, -520, -420, 0, -500, 420, 300)
  block(WALL, 500, -420, 0, 520, 420, 300)
  block(WALL, -500, -420, 0, 500, -400, 300)
  block(WALL, -500, 400, 0, -100, 420, 300)
  block(WALL, 200, 400, 0, 500, 420, 300)
  block(WALL, -100, 400, 0, 200, 420, 100)
  block(WALL, -100, 400, 240, 200, 420, 300)
  block(PLAIN, 46, 405, 100, 54, 415, 240)

  legs(-80, -40, 80, 40, 72)
  block(WOOD, -90, -50, 72, 90, 50, 77)
  for x = -45, 45, 90 do
    chair(x, -80, -20)
    chair(x, 80, 20)
  end
  block(CLOTH, 400, -120, 0, 495, 120, 45)
  block(CLOTH, 470, -120, 45, 495, 120, 90)
  for z = 10, 210, 50 do
    block(WOOD, -420, 360, z, -220, 400, z + 4)
  end

  lamp(V(-200, 0, 260), "#ffd9a0")
  lamp(V(250, 100, 260), "#fff1dc")
  World:SpawnLight{ Location = V(300, -300, 280), Direction = V(1, 1.5, -1.5), Angle = 50, Color = "#a0c8ff" }
  World.Data.People = {}
  for i, color in ipairs{ "#e8261c", "#1fb83a", "#2259f0", "#ffdf1f" } do
    World.Data.People[i] = World:SpawnCharacter{ Location = CORNERS[i], Color = color, Speed = 150 }
  end
end

function BeginPlay()
  for corner, person in ipairs(World.Data.People) do
    StartCoroutine(function()
      for lap = corner, math.maxinteger do
        person:MoveTo(CORNERS[lap % #CORNERS + 1])
        repeat coroutine.yield() until person:GetMoveStatus() ~= "moving"
      end
    end)
  end
end
