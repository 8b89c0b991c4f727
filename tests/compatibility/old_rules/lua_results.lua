-- Prints what stock Lua's patch versions disagree on, and then fails in a call that spans lines.
function Build(World)
  World:SetTimeLimit(0.2)
  World:AddStart(FVector.new(0, 0, 96))
  World:SpawnBox{ Name = "floor", Location = FVector.new(0, 0, -10), Size = FVector.new(900, 900, 20) }
end

function Tick()
  for at, code in utf8.codes("\x80a\x80b") do
    print(at, code)
  end
  print(load("a\n:b(1 2)"))
  World
    :FindActor("floor")
    :SetStyle{ Shade = 1 }
end
