// Many episodes' paths on one map, and the section that has such maps for each scenario.

function drawPaths(width, { outline, paths }, tone = toneOf) {
  const map = drawMap(width, 460, outline, paths.flatMap((path) => path.points));
  const drawPath = (path) => {
    const [endX, endY] = path.points.at(-1);
    return svg("g", { class: tone(path) }, tooltip(`${path.episode_id}: ${reasonOf(path)}`),
      legsOf(path).map((leg) => svg("polyline", { class: "path", points: map.polyline(leg) })),
      !path.is_partial && svg("circle", { class: "dot", cx: map.x(endX), cy: map.y(endY), r: 3 }));
  };
  map.inside.append(svg("g", { class: paths.length > 1 ? "faint" : "" }, paths.map(drawPath)));
  return map.drawing;
}

function pathsChart(title, remark, map, tone) {
  const partial = map.paths.filter((path) => path.is_partial).length;
  const remarks = [
    remark,
    !map.outline && "the outline is not recorded",
    map.outline?.actors_left_out > 0 && `without ${counted(map.outline.actors_left_out, "actor")}`,
    partial > 0 && `only the start of ${counted(partial, "long path")}`,
  ];
  return chart(title, remarks.filter(Boolean).join(" · "), (width) => drawPaths(width, map, tone));
}

function scenarioMaps(map) {
  const { episodes, paths, courses } = map;
  const title = paths.length < episodes ? `${number(paths.length)} of ${counted(episodes, "episode")}` : counted(episodes, "episode");
  const tones = new Map(paths.map((path) => [reasonOf(path), toneOf(path)]));
  return [
    html("h3", {}, scenarioName(map)),
    html("div", { class: "legend" }, [...tones].map(([reason, tone]) => swatch(tone, reason))),
    html("div", { class: "grid maps" },
      pathsChart(title, courses.length > 0 && "with only what their courses have in common", map),
      courses.map((course) => pathsChart(`Seed ${course.outline.seed}`, "one episode", course))),
  ];
}

function pathsSection({ sizes }, { maps }) {
  const unmapped = sizes.frames.count - sum(maps.map((map) => map.episodes));
  return [
    note("Each world as it was built, with what is overhead as a dotted outline. A dot marks where a path ends, and a path breaks where the pawn was moved, as at a respawn. ",
      unmapped > 0 && `The first ${maps.length} scenarios have maps, and ${counted(unmapped, "episode")} of later ones have none.`),
    maps.map(scenarioMaps),
  ];
}
