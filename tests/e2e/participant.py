"""A study's participant as a protocol client, and a study whose rounds take a few frames."""

from harness import PATIENCE_S, simtrace, simtrace_json
from protocol_client import Action, Client
from sealed_client import SealedClient
from web_client import WebClient

# The goal is a step ahead. The time limit is `seconds`.
DASH = """
function Build(World, seed, params)
  World:AddStart(FVector.new(0, 0, 96))
  World:SetGoal(FVector.new(150, 0, 100), FVector.new(200, 600, 250))
  World:SetTimeLimit(params.seconds or 60)
  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20) }
  World:SpawnBox{ Location = FVector.new(900, math.random(-300, 300), 50),
                  Size = FVector.new(100, 100, 100), Script = "idle.lua" }
end
"""
CONSENT = "We record <b>how</b> you play.\n\nMay we? Größe counts."
ROUND = {"mode": "human", "pace": "realtime"}


def add_study(store, *lines, name="pilot"):
    """Writes the study beside the store, and adds it."""
    (store.parent / "dash.lua").write_text(DASH)
    (store.parent / "idle.lua").write_text("function Tick(dt) end\n")
    file = store.parent / f"{name}.study"
    file.write_text("\n".join(["scenario = dash.lua", *lines, f'consent = """\n{CONSENT}\n"""']))
    return simtrace_json("study", "new", store, file)


def enrol(store, *flags):
    """Returns a file for each new participant, which is named after them and holds their invite."""
    files = []
    for line in simtrace("study", "invite", store, "--native", *flags).stdout.splitlines():
        name, invite = line.split("\t")
        files.append(store.parent / name)
        files[-1].write_text(invite)
    return files


def status_of(store, file):
    rows = simtrace_json("study", "status", store)
    (row,) = (row for row in rows if row["participant"] == file.name)
    return row


class StudyClient(Client):
    brief = place = None

    def receive(self, kind, body, *_):
        if kind == "study":
            self.brief = body
        elif kind == "place":
            self.place = body
        else:
            super().receive(kind, body)

    def wait_stage(self, stage):
        self.wait(lambda: self.place and self.place["stage"] == stage, PATIENCE_S)
        return self

    def agree(self):
        self.send("consent", {"agree": True})
        return self.wait_stage("ready")

    def start(self, **fields):
        """Returns a seat that has played a frame, and is paused so that it does not stall."""
        seat = self.join(**ROUND, **fields)
        self.send("pause", {"seat": seat.number, "frame": 1})
        seat.act(Action())
        self.wait(lambda: seat.closed or seat.latest.frame >= 0)
        return seat

    def play(self, forward=1, **fields):
        """Returns the seed and the end of one attempt, once it is saved."""
        seat = self.join(**ROUND, **fields)
        seat.act(*[Action(forward=forward)] * 60)
        assert seat.wait_closed()["code"] == "saved"
        return seat.joined["seed"], seat.closed["end_reason"]

    def refusal(self, **fields):
        return self.join(**{**ROUND, **fields}).closed["code"]


class Participant(StudyClient, SealedClient):
    def __init__(self, file, daemon):
        super().__init__(file, daemon.address, timeout_s=PATIENCE_S)
        self.wait(lambda: self.place)


class WebParticipant(StudyClient, WebClient):
    pass
