// Bar charts.

function chart(title, remark, draw) {
  const caption = html("figcaption", {}, title, remark && html("span", { class: "note" }, ` · ${remark}`));
  return html("figure", {}, caption, responsive(draw));
}

// Bars of equal width. `xTicks(count)` gives [place, text], where a place counts in bars.
function drawBars(width, { values, describe, xTicks, xLabel, yLabel, wholeValues }) {
  const height = 164, left = 54, right = width - 20, top = 12, bottom = height - 36;
  const highest = Math.max(...values);
  const x = linear(0, values.length, left, right), y = linear(0, highest * 1.05, bottom, top);
  const pitch = x(1) - x(0), barWidth = Math.min(pitch - 1, 64);
  const bar = (value, index) => {
    // A rare value must still be seen.
    const tall = Math.max(bottom - y(value), 1);
    const box = { x: x(index + 0.5) - barWidth / 2, y: bottom - tall, width: barWidth, height: tall };
    return value > 0 && svg("rect", { class: "bar", ...box }, tooltip(describe(index)));
  };
  return svg("svg", { width, height, role: "img", "aria-label": `${yLabel} by ${xLabel}` },
    ticks(0, highest * 1.05, 4, wholeValues ? 1 : 0).map((value) => [
      rule(left, y(value), right, y(value)),
      label(left - 6, y(value) + 4, "end", tickLabel(value)),
    ]),
    values.map(bar),
    xTicks((right - left) / 56).map(([place, text]) => [
      rule(x(place), bottom, x(place), bottom + 4),
      label(x(place), bottom + 16, "middle", text),
    ]),
    label((left + right) / 2, height - 4, "middle", xLabel),
    sideLabel((top + bottom) / 2, yLabel));
}

// `unit` has a name, and its size in the distribution's own unit.
function histogram(title, distribution, things, unit) {
  if (distribution.count === 0) return null;
  const { counts, above } = distribution.histogram;
  const low = distribution.histogram.from / unit.size, step = distribution.histogram.width / unit.size;
  const edge = (index) => low + index * step, high = edge(counts.length);
  const remark = above > 0 && `${number(above)} more at ${tickLabel(high)} or above`;
  return chart(title, remark, (width) => drawBars(width, {
    values: counts,
    wholeValues: true,
    describe: (index) =>
      `${tickLabel(edge(index))} up to ${tickLabel(edge(index + 1))} ${unit.name}: ${number(counts[index])}`,
    xTicks: (count) => ticks(low, high, count, step).map((value) => [(value - low) / step, tickLabel(value)]),
    xLabel: unit.name,
    yLabel: things,
  }));
}

// The middle bin is around zero.
function actionHistogram(title, axis, xLabel) {
  const { counts, width: step } = axis;
  const side = (counts.length - 1) / 2;
  const valueAt = (index) => tickLabel((index - side) * step);
  const beyond = { 0: " or less", [2 * side]: " or more" };
  return chart(title, `mean ${axis.mean === null ? NOTHING : fixed(axis.mean, 3)}`, (width) => drawBars(width, {
    values: counts.map((count) => (100 * count) / axis.count),
    describe: (index) => `about ${valueAt(index)}${beyond[index] ?? ""}: ${counted(counts[index], "frame")}`,
    xTicks: () => [0, 0.5, 1, 1.5, 2].map((share) => [share * side + 0.5, valueAt(share * side)]),
    xLabel,
    yLabel: "% of frames",
  }));
}

function stack(countsByName, toneOfName = (name) => name) {
  return html("div", { class: "stack" }, Object.entries(countsByName).map(([name, count]) => {
    const part = html("span", { class: toneOfName(name), title: `${name}: ${number(count)}` });
    part.style.flexGrow = count;
    return part;
  }));
}
