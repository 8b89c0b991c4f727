// Builds elements and formats numbers. A string always becomes a text node, never markup.
"use strict";

const FRAMES_PER_SECOND = 30;
const NOTHING = "–";

// Children may be nested in lists, and false or null ones are left out.
function present(children) {
  return children.flat(Infinity).filter((child) => child !== null && child !== false);
}

function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function replaceContent(element, ...children) {
  element.replaceChildren(...present(children));
}

const note = (...children) => html("p", { class: "note" }, children);
const code = (text) => html("code", {}, text);
const grid = (...children) => html("div", { class: "grid" }, children);
const spread = (...parts) => html("div", { class: "spread" }, parts.map((part) => html("span", {}, part)));
// A script's own word is never used as a class.
const END_TONES = ["goal", "fell", "timeout", "manual_abort", "capture_error", "io_error", "replay_source_end", "incomplete"];
const endTone = (reason, isSuccess) => isSuccess ? "goal" : END_TONES.includes(reason) ? reason : "fell";

const swatch = (tone, label = tone) => html("span", { class: `swatch ${tone}` }, label);

const option = (value, label = value) => html("option", { value }, label);
const problem = (error) => html("p", { class: "absent bad", role: "alert" }, error.message);

function button(label, act, attributes = {}) {
  const element = html("button", attributes, label);
  element.onclick = act;
  return element;
}

function figures(valuesByLabel) {
  const pair = ([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value));
  return html("dl", { class: "figures" }, Object.entries(valuesByLabel).map(pair));
}

function table(headings, rows) {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const body = html("tbody", {}, rows.map((cells) => row("td", cells)));
  return html("div", { class: "scroller" }, html("table", {}, html("thead", {}, row("th", headings)), body));
}

// Calls `draw` with the width that it has, and again when that changes, so that text keeps its size.
function responsive(draw) {
  const holder = html("div", { class: "drawing" });
  let drawnWidth = 0;
  const redraw = () => {
    if (holder.clientWidth === 0 || holder.clientWidth === drawnWidth) return;
    drawnWidth = holder.clientWidth;
    holder.replaceChildren(draw(drawnWidth));
  };
  // Both wait until the holder is in the page, and a change of size inside an observer is an error.
  queueMicrotask(redraw);
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(holder);
  return holder;
}

// Three significant digits, but every digit of a whole number.
function number(value) {
  if (value === null) return NOTHING;
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return (value + 0).toLocaleString("en-US", digits);
}

function fixed(value, places) {
  return (Number(value.toFixed(places)) + 0).toFixed(places);
}

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const sum = (values) => values.reduce((total, value) => total + value, 0);

// Never rounds up to all.
function percent(part, whole) {
  if (whole === 0) return NOTHING;
  const share = (100 * part) / whole;
  return `${number(part < whole ? Math.min(share, 99.9) : share)}%`;
}

function byteUnit(bytes) {
  // What rounds to 1,000 takes the next unit.
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(bytes / 0.9995) / 3)));
  return { name: ["B", "kB", "MB", "GB", "TB"][power], size: 1000 ** power };
}

function bytes(count) {
  if (count === null) return NOTHING;
  const unit = byteUnit(count);
  return `${number(count / unit.size)} ${unit.name}`;
}

function duration(frames) {
  const seconds = frames / FRAMES_PER_SECOND;
  if (seconds < 120) return `${number(seconds)} s`;
  return seconds < 7200 ? `${number(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}
