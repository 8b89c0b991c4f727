// The body of each section, from summary.json.

const SPREAD_HEADINGS = ["Count", "Least", "Mean", "p50", "p95", "p99", "Most"];
const PERCENTILES = "Percentiles come from a histogram: they are by nearest rank, rounded down to three significant digits.";

function spreadRow(name, { count, min, mean, p50, p95, p99, max }, format = number) {
  return [name, number(count), ...[min, mean, p50, p95, p99, max].map((value) => format(value))];
}

// The largest first, and then the rest together.
function breakdownRows({ named, others }, cellsOf) {
  const rows = [...named].sort((a, b) => b.count - a.count).map((entry) => [entry.name ?? NOTHING, ...cellsOf(entry)]);
  return others.count > 0 ? [...rows, [html("em", {}, "all others"), ...cellsOf(others)]] : rows;
}

function findingItem({ severity, rule, episode_id, file, line, frame, message, mend, more }) {
  const place = [file && file + (line ? `:${line}` : ""), Number.isInteger(frame) && `frame ${frame}`, episode_id];
  return html("li", { class: severity },
    html("p", {}, html("span", { class: "toned" }, rule), ` ${message}`, more > 0 && ` (and ${number(more)} more)`),
    note(code(place.filter(Boolean).join(" · "))),
    Boolean(mend) && html("p", {}, "Repair it with ", code(mend)));
}

function validitySection({ validity, source }) {
  const { episodes, invalid_episodes, episodes_left_out, errors, warnings, rules, findings } = validity;
  const listed = sum(findings.map((finding) => 1 + (finding.more ?? 0)));
  return [
    note("The checks are those of ", code("simtrace validate"),
      source.kind.startsWith("bundle") ? ". A bundle has no images, so the figures about them are of the store that it came from." : ", with every image decoded."),
    figures({ Valid: number(episodes - invalid_episodes), Invalid: number(invalid_episodes), Errors: number(errors), Warnings: number(warnings) }),
    episodes_left_out > 0 && note(`No other figure counts the ${counted(episodes_left_out, "episode")} whose rows are invalid.`),
    rules.length > 0 && table(["Rule", "Severity", "Count"], rules.map(({ rule, severity, count }) =>
      [rule, swatch(severity), number(count)])),
    findings.length > 0 && [
      html("h3", {}, listed < errors + warnings ? "The first findings" : "Findings"),
      html("ul", { class: "findings" }, findings.map(findingItem)),
    ],
    source.anonymous && warnings > 0 && note("The findings name local files, so only their counts are published."),
  ];
}

function sizesSection({ sizes, frames_by }) {
  const { frames, image_bytes } = sizes;
  const labelTable = (heading, breakdown) => breakdown.named.some((entry) => entry.name !== null) &&
    table([heading, "Episodes", "Frames"], breakdownRows(breakdown, (entry) => [number(entry.count), number(entry.sum)]));
  return [
    note("Bytes are those of the RGB and depth files, in the episodes that have any. ", PERCENTILES),
    grid(histogram("Length", frames, "episodes", { name: "frames", size: 1 }),
      histogram("Images on disk", image_bytes, "episodes", byteUnit(image_bytes.p50))),
    table(["An episode's", ...SPREAD_HEADINGS], [spreadRow("frames", frames), spreadRow("image bytes", image_bytes, bytes)]),
    grid(labelTable("Scenario", frames_by.scenario), labelTable("Client", frames_by.client_name), labelTable("Tag", frames_by.tag)),
  ];
}

function actionsSection({ actions }) {
  const share = (count, frames) => `${number(count)} (${percent(count, frames)})`;
  const modes = Object.entries(actions);
  return [
    note("Every frame's action as it was applied, filled ones included. The outermost bins also hold all that lies beyond them."),
    table(["Mode", "Frames", "Jump", "Fire", "No input"], modes.map(([mode, { frames, jump_frames, fire_frames, idle_frames }]) =>
      [mode, number(frames), share(jump_frames, frames), share(fire_frames, frames), share(idle_frames, frames)])),
    modes.map(([mode, axes]) => [
      html("h3", {}, mode),
      Object.keys(axes.buttons).length === 0 ? [] : table(["Button", "Frames that have it", "Down"],
        Object.entries(axes.buttons).map(([name, { frames, down_frames }]) => [name, number(frames), share(down_frames, frames)])),
      grid(actionHistogram("Move forward", axes.move_forward, "move input"),
        actionHistogram("Move right", axes.move_right, "move input"),
        actionHistogram("Look yaw", axes.look_yaw, "look input"),
        actionHistogram("Look pitch", axes.look_pitch, "look input")),
    ]),
  ];
}

function coverageSection({ coverage }) {
  const KINDS = { forward: "Forward", backward: "Back", sideways: "Side", jump: "Jump", fire: "Fire", flick: "Flick", steep: "Steep view", collision: "Collision" };
  const CELL_M2 = 4, FRAMES_A_MINUTE = 1800;
  const names = ({ scenario, name }) => [scenario ?? NOTHING, name ?? NOTHING];
  const actionRow = (group) => [...names(group), ...Object.keys(KINDS).map((kind) => percent(group.frames_with[kind], group.frames))];
  const groundRow = ({ episodes, frames, combinations, cells, revisits, ...group }) => [
    ...names(group), `${number(combinations)} of 324`, fixed((CELL_M2 * cells) / episodes, 0),
    frames > 0 ? fixed((FRAMES_A_MINUTE * revisits) / frames, 1) : NOTHING,
  ];
  return [
    note("Shares of frames. A flick turns at 225° a second or more, and a steep view is over 45° from level."),
    groupTable(Object.values(KINDS), coverage.map(actionRow)),
    note("A combination is a direction, or none, on each of the four axes, with or without jump and fire. ",
      "The ground is counted in squares of 2 m. A revisit enters one that the episode left more than 3 seconds before."),
    groupTable(["Combinations", "Ground an episode (m²)", "Revisits a minute"], coverage.map(groundRow)),
  ];
}

function filledSection({ filled_inputs }) {
  const row = ([mode, filling]) => [
    mode, number(filling.frames), number(filling.filled_frames), percent(filling.filled_frames, filling.frames),
    number(filling.episodes_with_any), counted(filling.longest_run_frames, "frame"),
    code(filling.longest_run_episode_id ?? NOTHING),
  ];
  return [
    note("When an action is late in real time, the server makes one up. It is not the player's choice, so do not train on it."),
    table(["Mode", "Frames", "Filled", "Share", "Episodes with any", "Longest run", "In"], Object.entries(filled_inputs).map(row)),
  ];
}

function matchListing({ match_id, scenario, players }, map) {
  const teamOf = ({ team }) => `team-${team}`;
  const COUNTS = ["first_world_frame", "frames", "damage", "damage_taken", "kills", "deaths"];
  const playerRow = (player) => [code(player.episode_id), number(player.pawn),
    player.team ? swatch(teamOf(player), String(player.team)) : NOTHING, ...COUNTS.map((key) => number(player[key]))];
  const killsOf = (team) => sum(players.filter((player) => player.team === team).map((player) => player.kills));
  const teams = [...new Set(players.map((player) => player.team))].filter(Boolean).sort();
  return [
    html("h3", {}, match_id),
    note([scenario, counted(players.length, "player"), ...teams.map((team) => `team ${team}: ${counted(killsOf(team), "kill")}`)].join(" · ")),
    table(["Episode", "Pawn", "Team", "Joined at frame", "Frames", "Damage dealt", "Damage taken", "Kills", "Deaths"], players.map(playerRow)),
    Boolean(map) && pathsChart("Every player's path", "a path breaks at a respawn", map, teamOf),
  ];
}

function matchesSection({ matches }, { match_maps }) {
  return [
    note("Replays and branches of matches are not counted. Damage taken and deaths are those dealt by the episodes that were read. ",
      matches.unlisted_episodes > 0 && `The first ${matches.listed.length} matches are listed, without ${counted(matches.unlisted_episodes, "episode")} of later ones.`),
    figures({ "Players' episodes": number(matches.episodes), Damage: number(matches.damage), Kills: number(matches.kills) }),
    matches.listed.map((match) => matchListing(match, match_maps[match.match_id])),
  ];
}

function branchesSection({ branches }) {
  return [
    note("A branch copies its parent up to a frame, and continues with new actions. The other figures count its copied frames, and training exports do not."),
    figures({ Branches: number(branches.episodes), "Copied frames": number(branches.copied_frames), "Own frames": number(branches.own_frames) }),
  ];
}

function strayRow(stray) {
  const differences = Object.keys(stray.same).filter((what) => !stray.same[what]);
  return [
    code(stray.episode_id), stray.within_target ? swatch("warning", "within") : swatch("bad", "outside"),
    ...[stray.mean_cm, stray.p95_cm, stray.final_cm, stray.max_cm, stray.first_differing_frame].map(number),
    differences.join(", ") || NOTHING,
  ];
}

function replaysSection({ replays }) {
  if (replays.episodes === 0) return note("There is no replay among these episodes. Record some with ", code("simtrace replay"), ".");
  const MEASURES = { start: "At the start", mean: "Mean", p95: "p95", final: "At the end", max: "Greatest" };
  const measureRow = ([key, name]) => [name, ...[replays.error_cm[key].mean, replays.error_cm[key].max, replays.target_cm[key] ?? null].map(number)];
  return [
    note("How far each replay strays from the episode that it repeats. To be within target, the seed, course, frames and shots must also agree. An exact one never strays at all."),
    figures({
      Compared: number(replays.compared), Exact: number(replays.exact), "Within target": number(replays.within_target),
      "No parent at hand": number(replays.without_parent), "Parent invalid": number(replays.invalid_parent),
    }),
    replays.compared > 0 && table(["Position error", "Mean of replays (cm)", "Worst replay (cm)", "Target (cm)"], Object.entries(MEASURES).map(measureRow)),
    replays.worst.length > 0 && [
      html("h3", {}, "The worst replays"),
      table(["Replay", "Target", "Mean (cm)", "p95 (cm)", "End (cm)", "Greatest (cm)", "First differing frame", "Also differs in"], replays.worst.map(strayRow)),
    ],
  ];
}

function engineCost(heading, explanation, cost, unit) {
  if (!cost) return null;
  const KINDS = { with_image: "Frames due an image", between_images: "Frames between images", capture_off: "Frames with capture off" };
  const times = Object.entries(KINDS).map(([key, name]) => [name, cost.frame_time_ms[key]]).filter(([, spent]) => spent.count > 0);
  return [
    html("h3", {}, heading),
    note(explanation),
    figures({ "Image pairs": number(cost.images), Dropped: number(cost.dropped), "Mean size of a pair": bytes(cost.pair_bytes.mean) }),
    table([`Frame time (${unit.name})`, ...SPREAD_HEADINGS], times.map(([name, spent]) => spreadRow(name, spent, (ms) => number(ms / unit.size)))),
    grid(times.map(([name, spent]) => histogram(name, spent, "frames", unit))),
  ];
}

function pairedCost(paired) {
  if (!paired) return null;
  const micros = (ms) => `${fixed(ms * 1000, 1)} µs`;
  return [
    html("h3", {}, "Measured in pairs"),
    note(code("simtrace bench capture"), ` played ${counted(paired.pairs, "seed")} without images and with them. ` +
      "These are medians of each episode's p95 frame time, and of the differences. The interval is a bootstrap."),
    figures({
      "Without images": micros(paired.off_ms), "With images": micros(paired.on_ms), Rise: micros(paired.rise_ms),
      "95% interval": `${fixed(paired.low_ms * 1000, 1)} to ${micros(paired.high_ms)}`,
    }),
  ];
}

function captureSection({ capture }) {
  return [
    pairedCost(capture.paired),
    note(PERCENTILES),
    engineCost("Recorded by SimTrace",
      "Frame time is the server's work on a frame: the step, its row, and handing an image to the capture workers. It leaves out drawing, " +
      "compressing and writing, which happen elsewhere, and waiting for them. The rows are not a controlled comparison: " +
      "they mix whatever machines and loads the episodes were recorded under.",
      capture.own, { name: "µs", size: 0.001 }),
    engineCost("Recorded by another engine",
      "Frame time is whatever that engine recorded. It covers other work, and cannot be compared with SimTrace's.",
      capture.foreign, { name: "ms", size: 1 }),
  ];
}

function hashesSection({ hashes, source }) {
  return [
    note(code(hashes.file), ", beside this page, has the SHA-256 of each episode's rows and pixel hashes, and of a folder's manifest and trajectory. ",
      source.anonymous && "The rows were hashed without names, tags and settings. ",
      "This hash of that file stands for all that was read. Check it with ", code(`sha256sum ${hashes.file}`), "."),
    html("code", { class: "hash" }, hashes.sha256),
  ];
}
