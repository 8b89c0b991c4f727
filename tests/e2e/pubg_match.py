"""Made-up PUBG telemetry, and its figures worked out without SimTrace."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

MATCH_ID = "5e1f0c2a-77b4-4d09-9c3e-a81d64f2b7c5"
PLAYERS = {f"Tester_{number}x": f"account.{number * 0x9E3779B1:032x}" for number in range(1, 9)}
IDENTITIES = [MATCH_ID, *PLAYERS, *(id.removeprefix("account.") for id in PLAYERS.values())]
WEAPONS = ["Item_Weapon_HK416_C", "Item_Weapon_SCAR-L_C", "Item_Weapon_NotOutYet_C", ""]
DAMAGE_INFOS = ["finishDamageInfo", "killerDamageInfo", "dBNODamageInfo"]
KILLS = ("LogPlayerKill", "LogPlayerKillV2")


def make_match(seed=0, count=600):
    """Events out of order, in which any field may be missing or null."""
    draw = random.Random(seed)

    def player():
        name = draw.choice(list(PLAYERS))
        return {"name": name, "accountId": PLAYERS[name], "location": {"x": draw.random()}}

    def patchy(fields):
        kept = {key: value for key, value in fields.items() if draw.random() > 0.05}
        return {key: value if draw.random() > 0.05 else None for key, value in kept.items()}

    def distance():
        return draw.choice([-1, 0, draw.randrange(30000), draw.uniform(0, 30000)])

    def event():
        moment = datetime(2026, 7, 31, 13, tzinfo=UTC) + timedelta(seconds=draw.uniform(1, 1800))
        blow = {"attackId": draw.randrange(-1, count // 5), "attacker": player()}
        infos = {key: patchy({"distance": distance()}) for key in DAMAGE_INFOS}
        kind, fields = draw.choice(
            [
                ("LogPlayerAttack", {**blow, "weapon": patchy({"itemId": draw.choice(WEAPONS)})}),
                ("LogPlayerTakeDamage", {**blow, "damage": draw.uniform(-5, 60)}),
                ("LogPlayerMakeGroggy", {**blow, "distance": distance()}),
                ("LogPlayerKill", {**blow, "distance": distance()}),
                ("LogPlayerKillV2", {**blow, **infos, "distance": 7}),
                ("LogPlayerPosition", {"character": player()}),
                ("LogPhaseChange", {"phase": 2}),
                ("LogNotInventedYet", {**blow, "damage": 9, "distance": 9, "note": 'é "]},\\'}),
            ]
        )
        time = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return patchy({**fields, "_D": time, "_T": kind})

    characters = [{"character": {"name": name, "accountId": id}} for name, id in PLAYERS.items()]
    return [
        {"_T": "LogMatchDefinition", "MatchId": f"match.bro.official.steam.squad.{MATCH_ID}"},
        {"_T": "LogMatchStart", "mapName": "Baltic_Main", "teamSize": 4, "characters": characters},
        *(event() for _ in range(count)),
    ]


def expected_combat(events):
    def of(*kinds):
        return [event for event in events if event.get("_T") in kinds]

    def ids(*kinds):
        return {event.get("attackId") for event in of(*kinds)} - {None}

    def distances_in(event):
        is_v2 = event["_T"] == "LogPlayerKillV2"
        holders = [event.get(key) or {} for key in DAMAGE_INFOS] if is_v2 else [event]
        values = [holder.get("distance") for holder in holders]
        return [value for value in values if value is not None and value >= 0][:1]

    distances = [one for event in of("LogPlayerMakeGroggy", *KILLS) for one in distances_in(event)]
    damages = [event.get("damage") or 0 for event in of("LogPlayerTakeDamage")]
    attacks = ids("LogPlayerAttack")
    return {
        "attacks": len(of("LogPlayerAttack")),
        "damage_events": len(damages),
        "knock_events": len(of("LogPlayerMakeGroggy")),
        "kill_events": len(of(*KILLS)),
        "attacks_with_damage": len(attacks & ids("LogPlayerTakeDamage")),
        "attacks_with_knock": len(attacks & ids("LogPlayerMakeGroggy")),
        "attacks_with_kill": len(attacks & ids(*KILLS)),
        "unmatched_damage_attack_ids": len(ids("LogPlayerTakeDamage") - attacks),
        "total_damage": pytest.approx(sum(damage for damage in damages if damage > 0), rel=1e-12),
        "engagement_distance_raw": {
            "count": len(distances),
            "mean": pytest.approx(np.mean(distances), rel=1e-12),
            "p50": pytest.approx(np.percentile(distances, 50), rel=1e-12),
            "p95": pytest.approx(np.percentile(distances, 95), rel=1e-12),
        },
    }


def expected_weapons(events):
    attacks = [event for event in events if event.get("_T") == "LogPlayerAttack"]
    return Counter(filter(None, ((event.get("weapon") or {}).get("itemId") for event in attacks)))


def assert_names_nobody(text):
    for secret in [*IDENTITIES, "account.", "://"]:
        assert secret.lower() not in text.lower()
