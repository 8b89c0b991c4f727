// A clip's inputs and events over time, and their values at one frame.

const AXES = { move_forward: "Move forward", move_right: "Move right", look_yaw: "Look yaw", look_pitch: "Look pitch" };
const FLAGS = { jump_pressed: "jump", fire_pressed: "fire", collision: "collision", filled: "filled" };

// Each run of frames with the flag set, as [first, last].
function runsOf(flags) {
  const runs = [];
  flags.forEach((flag, frame) => {
    if (flag && flags[frame - 1]) runs.at(-1)[1] = frame;
    else if (flag) runs.push([frame, frame]);
  });
  return runs;
}

function describeEvent({ event, target_id, distance_cm, text }) {
  const distance = event === "hit" && distance_cm !== undefined && `at ${number(distance_cm)} cm`;
  return [event, target_id, distance, text].filter(Boolean).join(" ");
}

function drawTrace(values, x, top, bottom, isMove) {
  const reach = isMove ? 1 : Math.max(...values.map(Math.abs), 0.01);
  const y = linear(-reach, reach, bottom, top);
  const points = values.map((value, frame) => `${x(frame).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
  return [label(0, bottom, "start", `±${number(reach)}`), svg("polyline", { class: "trace", points })];
}

function drawMarks(clip, x, y) {
  const drawRun = (name, row, tone = name) => ([first, last]) => svg("rect",
    { class: `mark ${tone}`, x: x(first) - 1.5, y: y - 9 + 6 * row, width: x(last) - x(first) + 3, height: 6 },
    tooltip(`${name}, from frame ${first} to ${last}`));
  // A shot's three events share a frame, and its outcome stands for them.
  const events = clip.events.filter(({ event }) => event !== "fire" && event !== "shot");
  return [
    ["jump_pressed", "collision", "filled"].map((column, row) =>
      runsOf(clip.columns[column]).map(drawRun(FLAGS[column], row))),
    clip.buttons.map((name, bit) =>
      runsOf(clip.columns.buttons.map((mask) => mask >> bit & 1)).map(drawRun(name, -1, "pressed"))),
    events.map((event) => svg("circle",
      { class: `dot event ${["hit", "miss"].includes(event.event) ? event.event : ""}`, cx: x(event.frame), cy: y, r: 5.5 },
      tooltip(`frame ${event.frame}: ${describeEvent(event)}`))),
  ];
}

function timeline(clip, lastFrame, seek) {
  const LEFT = 92, LANE = 34, bottom = 5 * LANE;
  const playhead = svg("line", { class: "playhead", y1: 0, y2: bottom });
  let x = null, shownFrame = 0;

  const show = (frame) => {
    shownFrame = frame;
    if (x) playhead.setAttribute("transform", `translate(${x(frame)})`);
  };
  const drawAxisLane = ([column, name], index) => {
    const middle = (index + 1.5) * LANE;
    return [
      label(0, middle, "start", name),
      rule(LEFT, middle, x(lastFrame), middle),
      drawTrace(clip.columns[column], x, middle - 13, middle + 13, column.startsWith("move")),
    ];
  };
  const element = responsive((width) => {
    const span = Math.max(lastFrame, 1), right = width - 8;
    x = linear(0, span, LEFT, right);
    show(shownFrame);
    const drawing = svg("svg", { class: "timeline", width, height: bottom + 20 },
      label(0, LANE / 2 + 4, "start", "Events"), rule(LEFT, LANE / 2, x(lastFrame), LANE / 2),
      Object.entries(AXES).map(drawAxisLane), playhead, drawMarks(clip, x, LANE / 2),
      label(0, bottom + 14, "start", "Frame"),
      ticks(0, span, (right - LEFT) / 60, 1).map((frame) => label(x(frame), bottom + 14, "middle", number(frame))));
    const frameAt = linear(LEFT, right, 0, span);
    drawing.onpointerdown = drawing.onpointermove = (pointer) => {
      if (pointer.buttons === 1) seek(Math.round(frameAt(pointer.clientX - drawing.getBoundingClientRect().left)));
    };
    return drawing;
  });
  const legend = html("div", { class: "legend" }, ["jump", "hit", "miss", "collision", "filled", ...clip.buttons.length ? ["pressed"] : []].map((tone) => swatch(tone)));
  return { element: html("figure", {}, element, legend), show };
}

function readout(clip) {
  const element = html("div", { id: "readout", class: "readout" });
  const show = (frame) => {
    const at = (column) => clip.columns[column][frame];
    const events = clip.events.filter((event) => event.frame === frame);
    replaceContent(element,
      Object.entries(AXES).map(([column, name]) => spread(name, fixed(at(column), 3))),
      html("div", { class: "lamps" }, Object.entries(FLAGS).map(([column, name]) =>
        html("span", { class: at(column) ? `on ${name}` : "" }, name))),
      clip.buttons.length === 0 ? [] : html("div", { class: "lamps" }, clip.buttons.map((name, bit) =>
        html("span", { class: at("buttons") >> bit & 1 ? "on pressed" : "" }, name))),
      spread("X, Y, Z (cm)", ["x_cm", "y_cm", "z_cm"].map((column) => fixed(at(column), 0)).join(", ")),
      spread("Speed (cm/s)", fixed(Math.hypot(at("vx_cm_s"), at("vy_cm_s")), 0)),
      html("p", { id: "events" }, events.map(describeEvent).join(", ") || "No event on this frame"));
  };
  return { element, show };
}
