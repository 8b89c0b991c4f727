// Lays out the page.

function describeSource({ kind, path, where, filtered, anonymous }) {
  const noun = { store: "store", folders: "episode folders", bundle: "bundle", bundles: "folder of bundles" }[kind];
  if (anonymous) return [filtered ? "Part of a " : "A ", noun, ", published without paths, players' names, tags or settings."];
  return [`Of the ${noun} `, code(path), where !== null && [", where ", code(where)]];
}

function judge({ validity, replays }) {
  const { episodes, invalid_episodes, errors, warnings } = validity;
  const seeValidity = html("a", { href: "#validity" }, "See the findings.");
  if (errors > 0) {
    const where = invalid_episodes > 0 ? `${number(invalid_episodes)} of ${counted(episodes, "episode")}` : "the source itself";
    return ["bad", `${counted(errors, "error")} in ${where}`, ["Repair or leave out what is invalid before you train on this data. ", seeValidity]];
  }
  if (episodes === 0) return ["warning", "No episodes", "The source has no episode that has ended, or none that meets the condition."];
  const valid = episodes === 1 ? "The episode is valid" : `All ${number(episodes)} episodes are valid`;
  const strays = replays.compared - replays.within_target;
  if (strays > 0) return ["warning", `${valid}, but ${counted(strays, "replay")} strayed too far`, html("a", { href: "#replays" }, "See the replays.")];
  return warnings > 0 ? ["warning", `${valid}, with ${counted(warnings, "warning")}`, seeValidity] : ["good", valid, null];
}

function headlineFigures({ sizes, scenarios, replays, capture }) {
  return figures({
    Episodes: number(sizes.frames.count),
    Incomplete: number(sum(scenarios.map((group) => group.incomplete))),
    Frames: number(sizes.frames.sum),
    Play: duration(sizes.frames.sum),
    "Image pairs": number(sum(Object.values(capture).map((cost) => cost?.images ?? 0))),
    "Images on disk": bytes(sizes.image_bytes.sum),
    ...replays.compared > 0 && { "Exact replays": `${number(replays.exact)} of ${number(replays.compared)}` },
  });
}

function verdict(summary) {
  const [tone, heading, advice] = judge(summary);
  return html("div", { id: "verdict", class: tone },
    html("h2", {}, heading),
    advice && html("p", {}, advice),
    summary.sizes.frames.count > 0 && headlineFigures(summary));
}

// Each is its id, its name in the menu, its heading and its body.
function sectionsFor(summary, exhibits) {
  const validity = ["validity", "Validity", "Validity", validitySection];
  const figureSections = [
    ["paths", "Paths", "Paths from above", pathsSection],
    ["sizes", "Sizes", "Episode sizes", sizesSection],
    ["actions", "Actions", "Actions by mode", actionsSection],
    ["coverage", "Coverage", "Coverage of actions and ground", coverageSection],
    ["filled", "Filled inputs", "Filled inputs", filledSection],
    ["shots", "Shots", "Shots by scenario", shotsSection],
    summary.matches.episodes > 0 && ["matches", "Matches", "Shared matches", matchesSection],
    summary.branches.episodes > 0 && ["branches", "Branches", "Branches", branchesSection],
    summary.telemetry && ["telemetry", "PUBG", "Beside a real match", telemetrySection],
    ["replays", "Replays", "Replay error", replaysSection],
    ["capture", "Capture", "Capture cost", captureSection],
  ];
  const hasErrors = summary.validity.errors > 0;
  return [
    hasErrors && validity,
    summary.sizes.frames.count > 0 && ["scenarios", "Scenarios", "Results by scenario", scenariosSection],
    summary.sizes.frames.count > 0 && ["viewer", "Viewer", "A sample of episodes", viewerSection],
    exhibits.episodes.rows.length > 0 && ["episodes", "Episodes", "Every episode", episodesSection],
    !hasErrors && validity,
    ...(summary.sizes.frames.count > 0 ? figureSections : []),
    ["hashes", "Hashes", "Hashes of what was read", hashesSection],
  ].filter(Boolean);
}

function main() {
  const dataOf = (id) => JSON.parse(document.getElementById(id).textContent);
  const summary = dataOf("summary-data"), exhibits = { ...dataOf("exhibits-data"), episodes: dataOf("episodes-data") };
  const sections = sectionsFor(summary, exhibits);
  const fill = (selector, ...children) => replaceContent(document.querySelector(selector), children);
  fill("#source", describeSource(summary.source));
  fill("nav", sections.map(([id, name]) => html("a", { href: `#${id}` }, name)));
  fill("main", verdict(summary), sections.map(([id, , heading, body]) =>
    html("section", { id }, html("h2", {}, heading), body(summary, exhibits))));
  fill("footer", `Made by ${summary.made_by}. The figures are also in summary.json.`);
}

main();
