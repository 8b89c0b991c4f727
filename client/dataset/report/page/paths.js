// Many episodes' paths on one map.

function drawPaths(width, { outline, paths }, tone = toneOf) {
  const map = drawMap(width, 460, outline, paths.flatMap((path) => path.points));
  const drawPath = (path) => {
    const [endX, endY] = path.points.at(-1);
    return svg("g", { class: tone(path) }, tooltip(`${path.episode_id}: ${reasonOf(path)}`),
      legsOf(path).map((leg) => svg("polyline", { class: "path", points: map.polyline(leg) })),
      svg("circle", { class: "dot", cx: map.x(endX), cy: map.y(endY), r: 3 }));
  };
  map.inside.append(svg("g", { class: "faint" }, paths.map(drawPath)));
  return map.drawing;
}
