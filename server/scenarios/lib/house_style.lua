-- The looks of a house, chosen by the seed. They are muted, so that the small things stand out.
local build = require("lib.build")
local pick = build.pick

local style = {}

local PAINTS = { "#efe9dc", "#e8dcc0", "#cfdcc8", "#c6d6e0", "#e6cfc4", "#d9d2e2", "#dcdcd6", "#e9d9a8",
                 "#b8ccc4", "#d8bfa6" }
local WOODS = { "#d9b382", "#c8945e", "#a87448", "#8a6248", "#e6d7bd", "#a8957e" }
local FABRICS = { "#6f8496", "#8a9a7b", "#a67563", "#7a6c86", "#b5a68a", "#56616b", "#5f8a88", "#9c6b72" }
local CARPETS = { "#c9bda6", "#a9b0b6", "#a8b49c", "#bf9f8f" }

-- What a whole house shares.
function style.house()
  local wood = pick(WOODS)
  return { Wood = wood, Boards = pick(WOODS), Trim = pick{ "#f5f3ee", "#f5f3ee", wood, "#4a4a4e" },
           Door = pick{ "#f0ede4", wood, pick(FABRICS) },
           Light = pick{ "#fff3dc", "#ffe6bf", "#f6f8ff", "#fffaf0" }, Paint = pick(PAINTS),
           Feature = pick{ "bricks", "planks" } }
end

-- The looks of a room's floor and walls, and its furniture's materials.
function style.room(house, is_wet)
  local boards = { Texture = "planks", Color = house.Boards }
  local floor = is_wet and { Texture = pick{ "tiles", "ceramic" }, Color = pick{ "#d8dde2", "#d9c4ae", "#9fa6ab", "#b9cfc9" } }
                or pick{ boards, boards, { Texture = "fabric", Color = pick(CARPETS) } }
  local walls = { Color = pick{ house.Paint, pick(PAINTS), pick(PAINTS) }, TextureSize = 130,
                  Texture = is_wet and pick{ "ceramic", "plaster" }
                            or pick{ "plaster", "plaster", "plaster", "wallpaper", "wallpaper", house.Feature } }
  return floor, walls, {
    wood = { Texture = "wood", Color = house.Wood }, fabric = { Texture = "fabric", Color = pick(FABRICS) },
    accent = { Color = pick(FABRICS) }, stone = { Texture = "plaster", Color = pick{ "#e6e2da", "#5c5c60" } },
    art = { Texture = "painting", TextureSize = 0, Color = pick(PAINTS) },
    books = { Texture = "books", TextureSize = 0, Color = "#e8dccb" },
    linen = { Color = "#f2eee4" }, white = { Color = "#f4f6f7" }, metal = { Color = "#aeb3b8" },
    dark = { Color = "#26272b" }, water = { Color = "#b4d6e2" }, clay = { Color = "#b5765a" },
    leaves = { Texture = "grass", Color = "#5a8a4c" }, screen = { Color = "#101820", Emissive = "#35506b" },
    shade = { Color = house.Light, Emissive = "#b8a680" },
  }
end

return style
