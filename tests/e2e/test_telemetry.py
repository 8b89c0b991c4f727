"""`telemetry summarize` and `report --telemetry`, on made-up matches."""

import gzip
import hashlib
import json
import os
import re
from collections import Counter

import pytest
from selenium.webdriver.common.by import By

from browser import chromium
from harness import SANITIZE_FLAGS, SIMTRACE, query, run, simtrace
from pubg_match import (
    IDENTITIES,
    MATCH_ID,
    assert_names_nobody,
    expected_combat,
    expected_weapons,
    make_match,
)

WINDOW_BYTES = 65536  # what is parsed at once


@pytest.fixture
def summarize(tmp_path):
    """Takes events or bytes. Gives the aggregate, or the error if `status` says to expect one."""

    def call(content, *flags, status=0):
        path = tmp_path / "match.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        result = simtrace(
            "telemetry", "summarize", path, "--match-id", MATCH_ID, *flags, status=status
        )
        assert_names_nobody(result.stdout + result.stderr)
        if status == 0:
            return json.loads(result.stdout)
        assert result.stdout == ""
        return result.stderr

    return call


def figures_of(aggregate):
    return {key: value for key, value in aggregate.items() if key != "provenance"}


def attack(weapon):
    return {"_T": "LogPlayerAttack", "weapon": {"itemId": weapon}}


@pytest.mark.parametrize("seed", range(4))
def test_every_figure_is_the_one_worked_out_separately(seed, tmp_path):
    events, path = make_match(seed), tmp_path / "match.json"
    path.write_text(json.dumps(events))
    os.utime(path, (0, 1785502963))
    result = simtrace("telemetry", "summarize", path, "--match-id", MATCH_ID, "--platform", "psn")

    assert_names_nobody(result.stdout + result.stderr)
    types = Counter(event.get("_T") or "unknown" for event in events)
    times = sorted(filter(None, (event.get("_D") for event in events)))
    match_hash = hashlib.sha256(MATCH_ID.encode()).hexdigest()
    assert json.loads(result.stdout) == {
        "schema_version": 1,
        "dataset": "pubg_telemetry_aggregate",
        "match": {
            "platform": "psn",
            "match_id_sha256": match_hash,
            "map_name": "Baltic_Main",
            "team_size": 4,
            "event_count": len(events),
            "first_event_utc": times[0],
            "last_event_utc": times[-1],
        },
        "event_type_counts": types,
        "combat": expected_combat(events),
        "weapons": expected_weapons(events),
        "position_samples": types["LogPlayerPosition"],
        "phase_changes": types["LogPhaseChange"],
        "provenance": {
            "raw_sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
            "match_id_sha256": match_hash,
            "source_url_sha256": None,
            "retrieved_utc": "2026-07-31T13:02:43Z",
            "events_with_unreadable_fields": 0,
            "raw_data_publishable": False,
            "contains_player_identifiers": False,
        },
    }


def test_a_fight_small_enough_to_count_by_eye(summarize):
    events = [
        *({"_T": "LogPlayerAttack", "attackId": id} for id in (1, 1, 2, 3.0, "a", 2**53 + 1)),
        *(
            {"_T": "LogPlayerTakeDamage", "attackId": id, "damage": 2.5}
            for id in (1, 1, 3, "a", "2", -1, -1, 2**53, True)
        ),
        {"_T": "LogPlayerMakeGroggy", "attackId": 2, "distance": 100, "serial": 2**70},
        {"_T": "LogPlayerKill", "attackId": 9, "distance": "300"},
        {
            "_T": "LogPlayerKillV2",
            "attackId": 3,
            "dBNODamageInfo": {"distance": 900},
            "killerDamageInfo": {"distance": 200},
            "finishDamageInfo": {"distance": -1},
        },
    ]
    assert summarize(events)["combat"] == {
        "attacks": 6,
        "damage_events": 9,
        "knock_events": 1,
        "kill_events": 2,
        "attacks_with_damage": 3,
        "attacks_with_knock": 1,
        "attacks_with_kill": 1,
        "unmatched_damage_attack_ids": 3,
        "total_damage": 22.5,
        "engagement_distance_raw": {"count": 2, "mean": 150, "p50": 150, "p95": 195},
    }


@pytest.mark.parametrize("value", [None, True, -1.5, [1], {"a": 1}, ""])
def test_fields_of_any_other_type_read_as_missing(summarize, value):
    fields = dict.fromkeys(["_D", "mapName", "teamSize", "weapon", "damage", "distance"], value)
    types = ["LogMatchStart", "LogPlayerAttack", "LogPlayerTakeDamage", "LogPlayerKill", value]
    aggregate = summarize([{"_T": type, **fields} for type in types])
    match, combat = aggregate["match"], aggregate["combat"]
    assert (match["map_name"], match["team_size"], match["first_event_utc"]) == ("", None, None)
    assert aggregate["event_type_counts"]["unknown"] == 1 and aggregate["weapons"] == {}
    assert combat["total_damage"] == 0
    assert combat["engagement_distance_raw"] == {"count": 0, "mean": 0, "p50": 0, "p95": 0}


def test_a_time_or_a_number_that_is_not_one_is_warned_of():
    events = json.dumps([{"damage": "5"}, {"_D": "31/07/2026"}, {"_D": None, "distance": None}])
    result = simtrace("telemetry", "summarize", "/dev/stdin", "--match-id", "a", input=events)
    assert "warning: in 2 events" in result.stderr
    assert json.loads(result.stdout)["provenance"]["events_with_unreadable_fields"] == 2


def test_times_are_compared_as_times(summarize):
    times = ["13:00:00.5Z", "13:00:00Z", "22:00:00.7000001+09:00", "13:00:00.7Z"]
    match = summarize([{"_D": f"2026-07-31T{time}"} for time in times])["match"]
    assert match["first_event_utc"] == "2026-07-31T13:00:00Z"
    assert match["last_event_utc"] == "2026-07-31T13:00:00.7000001Z"


def test_it_reads_the_same_however_the_file_is_saved(summarize):
    events = make_match(count=4000)
    text = json.dumps(events, ensure_ascii=False).encode()
    members = [text[:1], b"", text[1:300001], text[300001:]]
    plain = figures_of(summarize(text))
    assert plain["combat"] == expected_combat(events)
    for content in (
        gzip.compress(text, 1),
        b"".join(gzip.compress(member, 1) for member in members),
        b"\xef\xbb\xbf" + json.dumps(events, indent="\t").replace("\n", "\r\n").encode() + b"\n",
    ):
        aggregate = summarize(content)
        assert figures_of(aggregate) == plain
        assert aggregate["provenance"]["raw_sha256"] == hashlib.sha256(content).hexdigest()

    command = ("telemetry", "summarize", "/dev/stdin", "--match-id", MATCH_ID)
    assert figures_of(json.loads(simtrace(*command, input=text.decode()).stdout)) == plain


def test_events_that_are_too_large_to_hold_count_like_any_other(summarize):
    def swell(value, padding):
        if not isinstance(value, dict):
            return value
        return {"padding": padding, **{key: swell(inner, padding) for key, inner in value.items()}}

    events = [*make_match(count=40), {"_T": "LogGreetsLateComer"}, {"a": {"name": "LateComer"}}]
    small = figures_of(summarize(events))
    assert small["event_type_counts"]["withheld"] == 1
    for padding in ('"\\é' * (WINDOW_BYTES // 9), [[0.123456789012345] * 40] * 100):
        assert figures_of(summarize([swell(event, padding) for event in events])) == small


def test_any_token_may_lie_across_the_edge_of_the_window(summarize):
    tail = '","a":"\\ud83d\\ude00😀","b":[true,null,-1.5e+3],"_T":"LogPlayerKill","distance":125}'
    events = ['{"":"' + "x" * (WINDOW_BYTES - gap) + tail for gap in range(len(tail) + 16)]
    distances = summarize(f"[{','.join(events)}]".encode())["combat"]["engagement_distance_raw"]
    assert (distances["count"], distances["mean"]) == (len(events), 125)


def test_no_word_of_the_input_carries_a_name_or_an_id_out(summarize):
    words = [form for word in IDENTITIES for form in (word, f"Log{word.upper()}_C", f"a {word}")]
    words += ["https://example.invalid/a", "Item_0123456789abcdef0123456789abcdef", "LogHeal\0x"]
    events = [event for word in words for event in ({"_T": word, "_D": word}, attack(word))]
    events += [{"_D": f"2026-07-31T13:00:00Z{IDENTITIES[1]}"}]
    # The players are introduced only after their names were used.
    events += [*make_match(count=0), {"_T": "LogMatchStart", "mapName": f"{IDENTITIES[1]}_Main"}]
    aggregate = summarize(events)
    assert aggregate["event_type_counts"]["withheld"] == len(words)
    assert aggregate["weapons"] == {"withheld": len(words)}
    assert aggregate["match"]["map_name"] == "withheld"


def test_a_player_named_after_the_games_words_changes_nothing(summarize):
    players = [{"character": {"name": name}} for name in ("Player", "AK47", "Baltic_Main", "e")]
    start = {"_T": "LogMatchStart", "mapName": "Baltic_Main", "characters": players}
    aggregate = summarize([start, attack("Item_Weapon_AK47_C"), {"_T": "LogNewThing"}])
    assert list(aggregate["event_type_counts"]) == [
        "LogMatchStart",
        "LogNewThing",
        "LogPlayerAttack",
    ]
    assert aggregate["weapons"] == {"Item_Weapon_AK47_C": 1}
    assert aggregate["match"]["map_name"] == "Baltic_Main"


def test_endless_kinds_of_event_are_counted_together(summarize):
    events = [{"_T": f"LogKind{number}"} for number in range(1500)]
    counts = summarize([*events, {"_T": "LogHeal"}, events[0]])["event_type_counts"]
    assert (counts["withheld"], counts["LogHeal"], counts["LogKind0"]) == (500, 1, 2)


def test_a_file_cut_anywhere_gives_the_offset_and_no_output(summarize, tmp_path):
    text = b'[{"name":"Tester_1x","a":[true,-1.5e3,"\\u00e9"]} , {}]'
    for size in range(len(text)):
        error = summarize(text[:size], "--output", tmp_path / "out.json", status=2)
        assert f"match.json: byte {size}: the file is cut short" in error
    packed = gzip.compress(text)
    for size in (2, 15, len(packed) - 1):
        assert f"byte {size}: the gzip data is damaged" in summarize(packed[:size], status=2)
    assert os.listdir(tmp_path) == ["match.json"]


LONG = b"[" + b'{"_T":"LogHeal"},' * 50000
GIANT = b'[{"a":"' + b"x" * 100000
MALFORMED = {
    "byte 0: expected [": b'{"_T":"LogHeal"}',
    "byte 4: expected an event": b"[{},7]",
    "byte 5: expected an event": b"[{}, ]",
    "byte 4: expected a comma or ]": b"[{} {}]",
    "byte 5: more follows": b"[{}]\n[{}]",
    "byte 15: this is not valid JSON": b'[{"name":Tester_1x}]',
    "byte 7: the text is not UTF-8": b'[{"a":"\xe9"}]',
    "byte 0: the text is UTF-16": "[{}]".encode("utf-16"),
    "byte 11: a number is too large": b'[{"a":1e999}]',
    "nested too deeply": b'[{"a":' + b"[" * 100000,
    f"byte {len(LONG)}: expected an event": LONG + b"?]",
    f"byte {len(LONG)} of the unpacked text: expected an event": gzip.compress(LONG + b"?]"),
    f"byte {len(GIANT)}: the file is cut short": GIANT,
    f"byte {len(GIANT)}: a string holds a control character": GIANT + b'\n"}]',
    f"byte {len(GIANT) + 2}: expected a key": GIANT + b'",}]',
    "damaged (incorrect data check)": gzip.compress(b"[]")[:-8] + bytes(8),
    "damaged (incorrect header check)": gzip.compress(b"[]") + b"more",
}


@pytest.mark.parametrize("saying", MALFORMED)
def test_a_malformed_file_is_refused_where_it_goes_wrong(summarize, saying):
    assert saying in summarize(MALFORMED[saying], status=2)


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ("absent.json", "--match-id ID"),
        ("absent.json --match-id a", "absent.json: cannot be read: No such file"),
        (". --match-id a", "Is a directory"),
        ("absent.json --match-id match.bro.a", "what follows the last dot"),
        ("absent.json --match-id a --platform a/b", "--platform takes"),
    ],
)
def test_a_wrong_call_is_refused(arguments, saying, tmp_path):
    result = simtrace("telemetry", "summarize", *arguments.split(), status=2, cwd=tmp_path)
    assert saying in result.stderr


def test_output_replaces_only_an_aggregate_and_only_with_a_whole_one(summarize, tmp_path):
    out = tmp_path / "new" / "aggregate.json"
    summarize([], "--output", out)
    printed = summarize(make_match(), "--output", out, "--json")
    summarize(b"[", "--output", out, status=2)
    assert json.loads(out.read_text()) == printed
    assert "left as it is" in summarize([], "--output", tmp_path / "match.json", status=2)


def summarize_measured(path):
    """Also gives the peak memory in bytes. The file is deleted."""
    command = (SIMTRACE, "telemetry", "summarize", path, "--match-id", MATCH_ID)
    result = run("/usr/bin/time", "--format=%M", *command)
    path.unlink()
    return json.loads(result.stdout), int(result.stderr) * 1024


def test_300_mb_take_under_50_mb_of_memory(tmp_path):
    path, count = tmp_path / "large.json", 500_000
    with path.open("w") as file:
        file.write('[{"_T":"LogPlayerAttack","attackId":7}')
        for id in range(count):
            file.write(f',{{"_T":"LogPlayerKill","attackId":{id},"distance":{id},"name":"P{id}"}}')
        file.write(',{"_T":"LogPhaseChange","many":[' + "{}," * 1_000_000 + '{}],"long":"')
        file.writelines("x" * 1_000_000 for _ in range(265))
        file.write('"}]')
    assert path.stat().st_size > 300e6

    aggregate, peak_bytes = summarize_measured(path)
    assert peak_bytes < 50e6
    assert (aggregate["phase_changes"], aggregate["combat"]["attacks_with_kill"]) == (1, 1)
    assert aggregate["combat"]["engagement_distance_raw"] == pytest.approx(
        {"count": count, "mean": 249999.5, "p50": 249999.5, "p95": 474999.05}, rel=1e-12
    )


# The sanitizers keep freed memory.
test_300_mb_take_under_50_mb_of_memory.__test__ = not SANITIZE_FLAGS


def test_the_report_shows_the_match_beside_the_stores_shots(summarize, store, tmp_path):
    simtrace("collect", store, "--episodes", 3, "--no-capture")
    aggregate, path, out = summarize(make_match()), tmp_path / "aggregate.json", tmp_path / "report"
    aggregate["match"]["winner"] = aggregate["combat"]["best"] = IDENTITIES[1]
    path.write_text(json.dumps(aggregate, indent=2), encoding="utf-16")
    simtrace("report", store, out, "--telemetry", path)

    combat = aggregate["combat"]
    shown = json.loads((out / "summary.json").read_text())["telemetry"]
    assert shown["engagement_distance_raw"] == combat["engagement_distance_raw"]
    assert IDENTITIES[1] not in (out / "index.html").read_text()
    with chromium() as browser:
        browser.get((out / "index.html").as_uri())
        text = browser.find_element(By.ID, "telemetry").text
        rows = browser.find_elements(By.CSS_SELECTOR, "#telemetry tbody tr")
        cells = [[cell.text for cell in row.find_elements(By.TAG_NAME, "td")] for row in rows]
        assert browser.get_log("browser") == []

    values = {name: (ours, theirs) for name, ours, _, theirs, _ in cells}
    hits = query(store, "SELECT data ->> 'distance_cm' AS cm FROM events WHERE event = 'hit'")
    mean_cm = sum(hit["cm"] for hit in hits) / len(hits)
    assert values["Shots"] == ("3", str(combat["attacks"]))
    assert values["Hits"] == (str(len(hits)), str(combat["attacks_with_damage"]))
    assert values["Kills"][1] == str(combat["kill_events"])
    their_mean = combat["engagement_distance_raw"]["mean"]
    assert values["Mean distance"] == (f"{mean_cm:,.0f}", f"{their_mean:,.0f}")
    assert all(words in text for words in ("Baltic_Main", "strikes a target", "no unit"))
    assert not re.search(r"NaN|undefined|null", text)


def test_the_report_takes_nothing_but_a_whole_aggregate(summarize, store, tmp_path):
    aggregate, path, out = summarize([]), tmp_path / "aggregate.json", tmp_path / "report"
    for content, saying in [
        (make_match(), "simtrace telemetry summarize"),
        ({**aggregate, "schema_version": 2}, "schema_version must be 1"),
        ({**aggregate, "combat": {"attacks": "many"}}, "attacks must be a number"),
    ]:
        path.write_text(json.dumps(content))
        assert saying in simtrace("report", store, out, "--telemetry", path, status=2).stderr
    assert not out.exists()
