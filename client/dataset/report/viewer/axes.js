// Scales, ticks and labels for drawings.

// Round values from `low` to `high`, about `count` of them.
function ticks(low, high, count, smallestStep = 0) {
  const rough = Math.max((high - low) / Math.max(count, 1), smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: length > 0 ? length : 0 }, (_, index) => (first + index) * step + 0);
}

function tickLabel(value) {
  const notation = Math.abs(value) >= 10000 ? "compact" : "standard";
  return value.toLocaleString("en-US", { maximumSignificantDigits: 4, notation });
}

function linear(low, high, from, to) {
  return (value) => from + ((value - low) / (high - low)) * (to - from);
}

const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
const rule = (x1, y1, x2, y2) => svg("line", { class: "rule", x1, y1, x2, y2 });
const tooltip = (text) => svg("title", {}, text);

function sideLabel(y, text) {
  return svg("text", { transform: `translate(10 ${y}) rotate(-90)`, "text-anchor": "middle" }, text);
}
