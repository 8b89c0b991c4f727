"""A world that uses each way in which a script can speak to its player."""

FIRST = "Fetch the red key"
SECOND = 'Öffne die "Tür" <b>開けて</b> \\ \'; --'
WORLD = r"""
Params = {
  word = { Default = "opened" }, success = { Default = true },
  frames = { Default = 300 }, size = { Default = 3 },
}

local Crate
function Build()
  World:SpawnBox{ Name = "floor", Location = FVector(0, 0, -10), Size = FVector(90000, 90000, 20) }
  Crate = World:SpawnBox{ Name = "crate", Location = FVector(150, 0, 20),
                          Size = FVector(40, 40, 40), Mass = 2 }
  World:AddStart(FVector(0, 0, 100))
  World:AddStart(FVector(0, 300, 100))
  World:SetEndRules{ Goal = false }
  World:AddButton("use")
  World:AddObservation("where", { Size = 3 })
  World:AddObservation("keys", { Size = World:GetParams().size, Min = 0, Max = 1 })
  World.OnPawnSpawned:Add(function(pawn)
    pawn:SetInstruction("Fetch the red key")
    pawn:SetHealth(70)
    pawn:SetObjective{ Carry = Crate, To = FVector(0, 500, 0),
                       Avoid = { World:FindActor("floor") } }
  end)
end

function Tick()
  local params, frame = World:GetParams(), World:GetFrame()
  for _, pawn in ipairs(World:GetPawns()) do
    pawn:SetObservation("where", pawn:GetEyeLocation())
    if pawn:WasPressed("use") then
      pawn:Grab(Crate)
      pawn:SetHealth(pawn:GetHealth() - 1)
      GameMode:RecordEvent("used", { frame = frame }, pawn)
    end
    if frame == 4 then
      pawn:SetObservation("keys", { true, 0, 0.1 })
      pawn:SetInstruction([[Öffne die "Tür" <b>開けて</b> \ '; --]])
      pawn:SetObjective{ Use = Crate, Within = 120 }
    elseif frame == 280 then
      pawn:SetInstruction(nil)
    end
    if frame == params.frames - 1 then
      GameMode:EndEpisode(pawn, params.word, { Success = params.success })
    end
  end
end
"""


def write_task_world(folder, text=WORLD):
    path = folder / "errand" / "scenario.lua"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def action_of(step):
    return [0, 1, step % 3, 0, 0, step % 7 == 0, step % 5 == 0]
