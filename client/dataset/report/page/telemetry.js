// A real match's figures beside the source's own.

function describeMatch({ platform, map_name }) {
  return ["One PUBG match", map_name && [" on ", code(map_name)], platform && ` (${platform})`, "."];
}

// Each is a measure, our value and its meaning, and PUBG's value and its meaning.
function telemetryRows(shots, pubg) {
  const ours = shots.hit_distance_cm, theirs = pubg.engagement_distance_raw;
  const distance = (distances, key) => (distances.count > 0 ? number(distances[key]) : NOTHING);
  const distanceRow = (name, key) => [name, distance(ours, key), "cm", distance(theirs, key), "as recorded"];
  return [
    ["Shots", number(shots.fired), "rays cast", number(pubg.attacks), "attacks of any kind"],
    ["Hits", number(shots.hit), "on a target, pawn or character", number(pubg.attacks_with_damage), "with a damage event"],
    ["Hit rate", percent(shots.hit, shots.fired), "of shots", percent(pubg.attacks_with_damage, pubg.attacks), "of attacks"],
    ["Knocks", NOTHING, "", number(pubg.knock_events), "events"],
    ["Kills", NOTHING, "", number(pubg.kill_events), "events"],
    ["Distances measured", number(ours.count), "hits", number(theirs.count), "knocks and kills"],
    distanceRow("Mean distance", "mean"),
    distanceRow("Median distance", "p50"),
    distanceRow("p95 distance", "p95"),
  ];
}

function telemetrySection({ shots, telemetry }) {
  const meaning = (text) => html("span", { class: "note" }, text);
  const cells = ([name, ours, ourMeaning, theirs, theirMeaning]) => [name, ours, meaning(ourMeaning), theirs, meaning(theirMeaning)];
  const caveat = (lead, text) => note(html("strong", {}, lead), " ", text);
  return [
    note(describeMatch(telemetry)),
    html("div", { class: "beside" }, table(["Measure", "SimTrace", "", "PUBG", ""], telemetryRows(shots, telemetry).map(cells))),
    html("h3", {}, "What can be compared"),
    caveat("The structure of events can.", "Both record a shot and then its outcome under one id, so both give shots, outcomes and a spread of distances."),
    caveat("The hit rates cannot.", "Here a shot hits if it strikes a target, a pawn or a character, whether or not it does damage. In PUBG an attack counts only if a player took damage from it, and attacks include punches and throws."),
    caveat("The distances only roughly.", "Ours are in centimetres, for every hit. PUBG's are for knocks and kills alone, and are shown unconverted: its documentation gives centimetres for locations, but no unit for these."),
    caveat("The totals cannot.", "Ours are of all these episodes, whatever their scenario, replays included. PUBG's are of every player in one match."),
  ];
}
