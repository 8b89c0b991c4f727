// The world from above. Its axes are left-handed, so with X to the right of the page, Y runs down it.

// Points are [x, y] in centimetres.
function extentOf(points) {
  const MARGIN_CM = 60;
  const range = (axis) => [
    points.reduce((low, point) => Math.min(low, point[axis]), Infinity) - MARGIN_CM,
    points.reduce((high, point) => Math.max(high, point[axis]), -Infinity) + MARGIN_CM,
  ];
  return [...range(0), ...range(1)];
}

// Twice the area of a parallelogram.
function footprint({ corners: [[ax, ay], [bx, by], , [dx, dy]] }) {
  return Math.abs((bx - ax) * (dy - ay) - (by - ay) * (dx - ax));
}

// Floors go first, and then the rest from the largest down, so that nothing hides a wall. What is overhead is only outlined.
function drawActors(actors, polyline) {
  const LAYERS = ["floor", "overhead", "actor"];
  const layerOf = (actor) => actor.is_overhead ? "overhead" : actor.is_floor ? "floor" : "actor";
  const order = (a, b) => LAYERS.indexOf(layerOf(a)) - LAYERS.indexOf(layerOf(b)) ||
    (layerOf(a) === "floor" ? a.top_cm - b.top_cm : footprint(b) - footprint(a));
  const drawActor = (actor) => svg("polygon",
    { class: layerOf(actor), fill: `rgb(${actor.color.join(" ")})`, points: polyline(actor.corners) }, tooltip(actor.name));
  return [...actors].sort(order).map(drawActor);
}

function actorsAt({ outline, actor_changes }, frame) {
  const actors = new Map(outline.actors.map((actor) => [actor.id, actor]));
  for (const [changed, id, actor] of actor_changes) if (changed <= frame) actors.set(id, actor);
  return [...actors.values()].filter(Boolean);
}

const overlaps = (a, b) => a[0] <= b[1] && b[0] <= a[1] && a[2] <= b[3] && b[2] <= a[3];

// The whole world, unless the paths stay under a roof. Then it is that building: whatever touches the paths, whatever
// touches that, and so on. Floors are left out, since the ground touches everything.
function extentToShow(outline, points) {
  if (!outline) return extentOf(points);
  const shapes = outline.actors.map((actor) => ({ ...actor, extent: extentOf(actor.corners) }));
  const roofs = shapes.filter((shape) => shape.is_overhead);
  const isIndoors = points.every(([x, y]) => roofs.some((roof) => overlaps(roof.extent, [x, x, y, y])));
  const extentWith = (shown) => extentOf([...points, ...outline.goal ?? [], ...shown.flatMap((shape) => shape.corners)]);
  if (!isIndoors) return extentWith(shapes);
  for (let building = []; ;) {
    const extent = extentWith(building);
    const touching = shapes.filter((shape) => (shape.is_overhead || !shape.is_floor) && overlaps(shape.extent, extent));
    if (touching.length === building.length) return extent;
    building = touching;
  }
}

// Gives the drawing, with the course and its axes, and the means to put more on it.
function drawMap(width, maxHeight, outline, points) {
  const [minX, maxX, minY, maxY] = extentToShow(outline, points);
  const left = 46, top = 6, below = 36;
  const scale = Math.min((width - left - 8) / (maxX - minX), (maxHeight - top - below) / (maxY - minY));
  const right = left + (maxX - minX) * scale;
  // A straight run has next to no height, and the axis still needs room for its name.
  const bottom = top + Math.max((maxY - minY) * scale, 64);
  const x = (xCm) => left + (xCm - minX) * scale;
  const y = (yCm) => (top + bottom) / 2 + (yCm - (minY + maxY) / 2) * scale;
  const polyline = (path) => path.map(([xCm, yCm]) => `${x(xCm).toFixed(1)},${y(yCm).toFixed(1)}`).join(" ");

  const actors = svg("g", {}, outline && drawActors(outline.actors, polyline));
  const inside = svg("g", {}, actors,
    outline?.goal && svg("polygon", { class: "goal-area", points: polyline(outline.goal) }, tooltip("goal")));
  const box = { x: left, y: top, width: right - left, height: bottom - top };
  const drawing = svg("svg", { width, height: bottom + below, role: "img", "aria-label": "Map from above" },
    ticks(minX, maxX, (right - left) / 50).map((xCm) => [
      rule(x(xCm), top, x(xCm), bottom + 4),
      label(x(xCm), bottom + 16, "middle", tickLabel(xCm / 100)),
    ]),
    ticks(minY, maxY, ((maxY - minY) * scale) / 24).map((yCm) => [
      rule(left - 4, y(yCm), right, y(yCm)),
      label(left - 7, y(yCm) + 4, "end", tickLabel(yCm / 100)),
    ]),
    label((left + right) / 2, bottom + 32, "middle", "X, forward (m)"),
    sideLabel((top + bottom) / 2, "Y, right (m)"),
    // A nested drawing cuts off what leaves it, as the ray of a miss does.
    svg("svg", { ...box, viewBox: Object.values(box).join(" ") }, inside));
  return { drawing, actors, inside, x, y, polyline };
}

// The stretches of a path between its respawns.
const legsOf = ({ points, jumps }) => [0, ...jumps].map((start, leg) => points.slice(start, jumps[leg]));

// The viewer's map: one path, the actors as they move, the pawn with its field of view, and the latest shot.
function pawnMap(clip) {
  const SHOT_SHOWN_FRAMES = 10, SIGHT_PX = 28;
  const halfFov = clip.fov_deg / 2 * Math.PI / 180;
  const ahead = SIGHT_PX * Math.cos(halfFov), aside = SIGHT_PX * Math.sin(halfFov);
  const sight = `M0 0L${ahead} ${-aside}A${SIGHT_PX} ${SIGHT_PX} 0 0 1 ${ahead} ${aside}Z`;
  const { x_cm, y_cm, yaw_deg } = clip.columns;
  const points = x_cm.map((xCm, frame) => [xCm, y_cm[frame]]);
  const first = clip.first_frame, legs = legsOf({ points, jumps: clip.jumps.map((frame) => frame - first) });
  const moving = svg("g");
  let map = null, shownFrame = first;

  const drawShot = (shot) => svg("polyline", {
    class: `ray ${kindOf(shot) === "hit" ? "hit" : "miss"}`,
    points: map.polyline([points[Math.max(shot.frame - first - 1, 0)], shot.impact_cm]),
  });
  const show = (frame) => {
    shownFrame = frame;
    if (!map) return;
    if (clip.actor_changes.length) replaceContent(map.actors, drawActors(actorsAt(clip, frame), map.polyline));
    const shot = clip.events.findLast((event) => event.impact_cm && event.frame <= frame);
    const at = frame - first;
    const transform = `translate(${map.x(x_cm[at])} ${map.y(y_cm[at])}) rotate(${yaw_deg[at]})`;
    replaceContent(moving,
      shot !== undefined && frame - shot.frame < SHOT_SHOWN_FRAMES && drawShot(shot),
      svg("g", { id: "pawn", transform },
        svg("path", { class: "sight", d: sight }),
        svg("circle", { class: "dot", r: 5 })));
  };
  const element = responsive((width) => {
    map = drawMap(width, 360, clip.outline, points);
    map.inside.append(...legs.map((leg) => svg("polyline", { class: "path", points: map.polyline(leg) })), moving);
    show(shownFrame);
    return map.drawing;
  });
  return { element: html("figure", {}, element), show };
}
