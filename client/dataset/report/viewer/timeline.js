// A clip's inputs and events over time, and their values at one frame.

const AXES = { move_forward: "Move forward", move_right: "Move right", look_yaw: "Look yaw", look_pitch: "Look pitch" };
const FLAGS = { jump_pressed: "jump", fire_pressed: "fire", collision: "collision", filled: "filled" };
const MARKED_FLAGS = ["jump_pressed", "collision", "filled"];

const lastFrameOf = (clip) => clip.first_frame + clip.columns.x_cm.length - 1;

// Each run of frames with the flag set, as [first, last].
function runsOf(flags, firstFrame) {
  const runs = [];
  flags.forEach((flag, index) => {
    const frame = firstFrame + index;
    if (flag && flags[index - 1]) runs.at(-1)[1] = frame;
    else if (flag) runs.push([frame, frame]);
  });
  return runs;
}

function drawTrace(values, firstFrame, x, top, bottom, isMove) {
  const reach = isMove ? 1 : Math.max(...values.map(Math.abs), 0.01);
  const y = linear(-reach, reach, bottom, top);
  const points = values.map((value, index) => `${x(firstFrame + index).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
  return [label(0, bottom, "start", `±${number(reach)}`), svg("polyline", { class: "trace", points })];
}

function drawMarks(clip, x, y, toneOfKind) {
  const drawRun = (name, row, tone = name) => ([first, last]) => svg("rect",
    { class: `mark ${tone}`, x: x(first) - 1.5, y: y - 9 + 6 * row, width: x(last) - x(first) + 3, height: 6 },
    tooltip(`${name}, from frame ${first} to ${last}`));
  // One dot of a kind at each pixel.
  const events = [...new Map(clip.events.filter(standsAlone).map((event) => [`${Math.round(x(event.frame))} ${kindOf(event)}`, event])).values()];
  return [
    MARKED_FLAGS.map((column, row) =>
      runsOf(clip.columns[column], clip.first_frame).map(drawRun(FLAGS[column], row))),
    clip.buttons.map((name, bit) =>
      runsOf(clip.columns.buttons.map((mask) => mask >> bit & 1), clip.first_frame).map(drawRun(name, -1, "pressed"))),
    events.map((event) => svg("circle",
      { class: `dot event ${toneOfKind(kindOf(event))}`, cx: x(event.frame), cy: y, r: 5.5 },
      tooltip(`frame ${event.frame}: ${describeEvent(event)}`))),
  ];
}

// It names only what the clip has: bars for inputs and states, and dots for events.
function timelineLegend(clip, toneOfKind) {
  const kinds = new Set(clip.events.filter(standsAlone).map(kindOf));
  return html("div", { id: "timeline-legend", class: "legend" },
    MARKED_FLAGS.filter((column) => clip.columns[column].some(Boolean)).map((column) => swatch(`run ${FLAGS[column]}`, FLAGS[column])),
    clip.columns.buttons.some(Boolean) && swatch("run pressed", "button"),
    [...kinds].map((kind) => swatch(toneOfKind(kind), kind)));
}

function timeline(clip, toneOfKind, seek) {
  const firstFrame = clip.first_frame, lastFrame = lastFrameOf(clip);
  const LEFT = 92, LANE = 34, bottom = 5 * LANE;
  const playhead = svg("line", { class: "playhead", y1: 0, y2: bottom });
  let x = null, shownFrame = firstFrame;

  const show = (frame) => {
    shownFrame = frame;
    if (x) playhead.setAttribute("transform", `translate(${x(frame)})`);
  };
  const drawAxisLane = ([column, name], index) => {
    const middle = (index + 1.5) * LANE;
    return [
      label(0, middle, "start", name),
      rule(LEFT, middle, x(lastFrame), middle),
      drawTrace(clip.columns[column], firstFrame, x, middle - 13, middle + 13, column.startsWith("move")),
    ];
  };
  const element = responsive((width) => {
    const end = Math.max(lastFrame, firstFrame + 1), right = width - 18;
    x = linear(firstFrame, end, LEFT, right);
    show(shownFrame);
    const drawing = svg("svg", { class: "timeline", width, height: bottom + 20 },
      label(0, LANE / 2 + 4, "start", "Events"), rule(LEFT, LANE / 2, x(lastFrame), LANE / 2),
      Object.entries(AXES).map(drawAxisLane), playhead, drawMarks(clip, x, LANE / 2, toneOfKind),
      label(0, bottom + 14, "start", "Frame"),
      ticks(firstFrame, end, (right - LEFT) / 60, 1).map((frame) => label(x(frame), bottom + 14, "middle", number(frame))));
    const frameAt = linear(LEFT, right, firstFrame, end);
    drawing.onpointerdown = drawing.onpointermove = (pointer) => {
      const frame = Math.round(frameAt(pointer.clientX - drawing.getBoundingClientRect().left));
      if (pointer.buttons === 1) seek(clamp(frame, firstFrame, lastFrame));
    };
    return drawing;
  });
  return { element: html("figure", {}, element, timelineLegend(clip, toneOfKind)), show };
}

function readout(clip) {
  const element = html("div", { id: "readout", class: "readout" });
  const show = (frame) => {
    const at = (column) => clip.columns[column][frame - clip.first_frame];
    const events = clip.events.filter((event) => event.frame === frame);
    replaceContent(element,
      Object.entries(AXES).map(([column, name]) => spread(name, fixed(at(column), 3))),
      html("div", { class: "lamps" }, Object.entries(FLAGS).map(([column, name]) =>
        html("span", { class: at(column) ? `on ${name}` : "" }, name))),
      clip.buttons.length === 0 ? [] : html("div", { class: "lamps" }, clip.buttons.map((name, bit) =>
        html("span", { class: at("buttons") >> bit & 1 ? "on pressed" : "" }, name))),
      spread("X, Y, Z (cm)", ["x_cm", "y_cm", "z_cm"].map((column) => fixed(at(column), 0)).join(", ")),
      spread("Speed (cm/s)", fixed(Math.hypot(at("vx_cm_s"), at("vy_cm_s")), 0)),
      !clip.foreign && spread("Reward", number(at("reward"))),
      html("p", { id: "events" }, events.map(describeEvent).join(", ") || "No event on this frame"));
  };
  return { element, show };
}
