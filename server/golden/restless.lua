-- Moves by a digest of every bit that the maths gives, and ends in a loop that has to be stopped.

local frame, digest = 0, 0

local function absorb(...)
  for _, number in ipairs{ ... } do
    digest = digest * 1000003 + string.unpack("i8", string.pack("d", number))
  end
end

-- glibc's functions differ with FMA in under one input in a thousand, so it takes many.
local function absorb_maths()
  for _ = 1, 200 do
    local x, y = math.random() * 2 - 1, math.random() * 20
    absorb(math.sin(y), math.cos(y), math.tan(y), math.asin(x), math.acos(x), math.atan(x, y),
           math.exp(x * y), math.log(y), math.log(y, 10), y ^ x, x ^ y, math.sin(y ^ 30))
  end
end

local function absorb_holes()
  local holes = { name = true, [{}] = true }
  for _ = 1, 30 do
    holes[math.random(24)] = true
    holes["key" .. math.random(24)] = true
  end
  absorb(#holes)
end

function BeginPlay()
  local nan = 0 / 0
  PrintToConsole(nan .. " " .. -nan .. " " .. tostring({}) .. (" %p %f"):format(absorb, nan))
end

function Tick(dt)
  frame = frame + 1
  absorb_maths()
  absorb_holes()
  MyActor:AddWorldLocation(FVector.new(digest % 1000 / 100 - 5, 90 * dt * math.sin(frame / 5), 0))
  if frame < 50 then return end

  PrintToConsole(("digest %016x"):format(digest))
  for step = 1, math.huge do
    absorb_holes()
    MyActor:SetLocation(FVector.new(400, step, 50))
  end
end
