-- Lets the seed choose a world's colours, textures, sun and sky. Call it last in Build:
--
--     require("lib.vary")(World)
--
-- Actors that looked alike still do, and nothing moves. One whose Data has `KeepLook` is left as it
-- is: use that for whatever a task tells the player to look for.
local TEXTURES = { "bricks", "stone", "cobbles", "tiles", "planks", "panels", "tech", "grate",
                   "concrete", "grass", "sand" }

-- SplitMix64. Drawing from math.random would change what the world's other scripts draw.
local state = 0
local function between(low, high)
  state = state + 0x9e3779b97f4a7c15
  local bits = (state ~ (state >> 30)) * 0xbf58476d1ce4e5b9
  bits = (bits ~ (bits >> 27)) * 0x94d049bb133111eb
  return low + (high - low) * ((bits ~ (bits >> 31)) >> 11) * 0x1p-53
end

-- All three run from 0 to 1, and the hue wraps around.
local function color(hue, saturation, value)
  local function channel(offset)
    local sector = (offset + hue * 6) % 6
    return 255 * value * (1 - saturation * math.max(0, math.min(sector, 4 - sector, 1)))
  end
  return { channel(5), channel(3), channel(1) }
end

local function restyle(actors)
  local styles, hue = {}, between(0, 1)
  for _, actor in ipairs(actors) do
    local old = actor:GetStyle()
    local look = table.concat(old.Color, " ") .. tostring(old.Texture)
    local varies = old.Visible and not actor.Data.KeepLook
    if varies and not styles[look] then
      -- Steps of about the golden ratio keep each kind of thing apart from the others.
      hue = hue + between(0.58, 0.66)
      styles[look] = {
        Color = color(hue, between(0.15, 0.7), between(0.7, 1)),
        Texture = TEXTURES[math.floor(between(0, #TEXTURES)) + 1],
        TextureSize = between(140, 280),
        Checker = 0,
      }
    end
    if varies then
      actor:SetStyle(styles[look])
    end
  end
end

return function(World)
  state = World:GetSeed() ~ 0x76617279
  restyle(World:GetActors())

  local toward_sun = FQuat.MakeFromEuler(0, -between(25, 75), between(0, 360))
  World:SetSun{ Direction = toward_sun * FVector.new(1, 0, 0), Ambient = between(0.5, 0.75) }

  local hue = between(0.5, 0.75)
  World:SetSky{
    Zenith = color(hue, between(0.3, 0.8), between(0.4, 0.9)),
    Horizon = color(hue + between(0, 0.55), between(0.05, 0.4), between(0.75, 1)),
    Ground = color(between(0, 1), between(0.05, 0.25), between(0.4, 0.7)),
  }
end
