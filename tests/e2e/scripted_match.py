"""Lockstep matches in which a test decides who plays when."""

from protocol_client import Client

RESPAWN_WORLD_FRAME = 20
WORLD = """
function Build(World)
  World:SpawnBox{ Location = FVector(0, 0, -10), Size = FVector(9000, 9000, 20) }
  World:SpawnBox{ Location = FVector(500, 100, 100), Size = FVector(100, 300, 200) }
  for i = 0, 3 do World:AddStart(FVector(0, 150 * i, 100)) end
  World:SetEndRules{ Goal = false }
  World:AddObservation("clock", { Size = 1 })
  World.OnPawnSpawned:Add(function(pawn) pawn:SetInstruction("Walk") end)
end
function Tick()
  local frame = World:GetFrame()
  for i, pawn in ipairs(World:GetPawns()) do
    pawn:SetObservation("clock", { frame })
    if i == 1 and frame == 20 then
      pawn:SetLocation(FVector(-900, 0, 100))
      GameMode:RecordEvent("respawned", {}, pawn)
    end
  end
end
"""


def join(daemon, name, **fields):
    return Client(daemon.address, client_name=name).join(**{"mode": "human", **fields})


def play(seats, frames):
    """Until each seat has played at least that many more. No two actions in a row are alike."""
    ends = [seat.latest.frame + frames for seat in seats]
    while any(seat.latest.frame < end for seat, end in zip(seats, ends, strict=True)):
        for seat in seats:
            if seat.next_frame == seat.latest.frame + 1:
                turn = (seat.next_frame + 3 * seat.joined["pawn"]) % 7 / 8
                seat.act([0, 1, turn, 0, False, False])
            seat.client.poll(1)


def leave(seat):
    """Returns its episode's id."""
    seat.abort()
    seat.client.close()
    return seat.joined["episode_id"]


def play_together(daemon, names, frames=4, **fields):
    """Records one match, and returns its episodes' ids."""
    if len(names) > 1:
        fields |= {"match": "-".join(names), "match_size": len(names)}
    seats = [join(daemon, name, **fields) for name in names]
    play(seats, frames)
    return [leave(seat) for seat in seats]
