// The figures of each scenario and player. No rate is taken over more than one of those.

function scenarioName({ scenario, foreign, player }) {
  if (player === null) return html("em", {}, "all others");
  return foreign ? [scenario ?? NOTHING, " (another engine)"] : scenario ?? NOTHING;
}

const groupCells = (group) => [scenarioName(group), group.player ?? NOTHING];
const groupTable = (headings, rows) => html("div", { class: "groups" }, table(["Scenario", "Player", ...headings], rows));
const remark = (text) => html("span", { class: "note" }, text);

function successCell({ can_succeed, success_rate, succeeded, finished }) {
  if (!can_succeed) return remark("not defined");
  return success_rate === null ? NOTHING : [`${number(succeeded)} of ${number(finished)} `, remark(`(${percent(succeeded, finished)})`)];
}

function scenariosSection({ scenarios }) {
  const countsRow = (group) => [...groupCells(group), number(group.episodes), duration(group.frames), successCell(group), number(group.stopped), number(group.incomplete)];
  const endsRow = (group) => {
    const tone = (reason) => endTone(reason, Object.hasOwn(group.successes, reason));
    const ends = Object.entries(group.outcomes).map(([reason, count]) => swatch(tone(reason), `${number(count)} ${reason}`));
    return [...groupCells(group), html("div", { class: "legend" }, ends), stack(group.outcomes, tone)];
  };
  return [
    note("Successes are counted among the episodes that were played to their end. A stopped episode was ended from outside, as by quitting. ",
      "An incomplete one was cut short by a crash, a lost client or a failed write, and exports leave it out. ",
      scenarios.some((group) => !group.can_succeed) &&
        ["Success is not defined where a world has no ", code("SetGoal"), ", and its scripts end no episode with ", code("Success = true"), "."]),
    groupTable(["Episodes", "Play", "Succeeded", "Stopped", "Incomplete"], scenarios.map(countsRow)),
    html("div", { id: "outcomes" }, html("h3", {}, "How they ended"), groupTable(["", ""], scenarios.map(endsRow))),
  ];
}

function shotsSection({ shots, scenarios }) {
  if (shots.fired === 0) return note("No shot was fired.");
  const STRUCK = { target: "Targets", pawn: "Pawns", character: "Characters", team_mate: "Team mates", scenery: "Scenery", nothing: "Nothing" };
  const kinds = Object.keys(STRUCK).filter((kind) => shots.struck[kind] > 0);
  const rateCell = ({ player, shots: own }) =>
    own.hit_rate !== null ? percent(own.hit, own.fired) : player === null ? NOTHING : remark("nothing to hit");
  const row = (group) => [...groupCells(group), number(group.shots.fired), ...kinds.map((kind) => number(group.shots.struck[kind])), rateCell(group)];
  const targets = breakdownRows(shots.hit_distance_cm_by_target, ({ count, min, mean, max }) => [count, min, mean, max].map(number));
  return [
    note("What each shot struck. It is a hit if that is a target, a character, or a pawn that is no team mate. Walls and all other actors are scenery."),
    groupTable(["Fired", ...kinds.map((kind) => STRUCK[kind]), "Hit rate"], scenarios.filter((group) => group.shots.fired > 0).map(row)),
    shots.hit > 0 && grid(
      table(["What was hit", "Hits", "Nearest (cm)", "Mean (cm)", "Farthest (cm)"], targets),
      histogram("Distance of hits", shots.hit_distance_cm, "hits", { name: "cm", size: 1 })),
  ];
}
