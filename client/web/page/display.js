// What the person sees: a notice, or the game with or without its menu. Text from the server is
// only ever given to textContent.

// PageGameFlag in client/web/player/page.h.
export const HAS_WORLD = 1;
const HAS_BEGUN = 2, IS_SHARED = 4, IS_STUDY = 8, IS_CUT_OFF = 16;

export const element = (id) => document.getElementById(id);
export const canvas = element("view");
const context = canvas.getContext("2d", { alpha: false });

// These run for each picture, and a page that has not changed need not be laid out again.
function set(target, property, value) {
  if (target[property] !== value) target[property] = value;
}

function setText(id, text) {
  set(element(id), "textContent", text);
  set(element(id), "hidden", !text);
}

export function showNotice(phase, title, text, code = "", yes = "", no = "") {
  if (document.pointerLockElement) document.exitPointerLock();
  const isNew = document.body.dataset.phase !== phase;
  document.body.dataset.phase = phase;
  document.title = `SimTrace: ${title}`;
  for (const [id, words] of Object.entries({ title, text, code, yes, no })) setText(id, words);
  element("code-row").hidden = !code;
  canvas.hidden = element("menu").hidden = element("instruction").hidden = true;
  element("notice").hidden = false;
  // On the heading and not on a button, so that a key that is still held answers nothing.
  if (isNew) element("title").focus();
}

export function showPicture(title, pixels, width, height) {
  set(document, "title", title);
  set(document.body.dataset, "phase", "playing");
  set(element("notice"), "hidden", true);
  set(canvas, "hidden", false);
  set(canvas, "width", width);
  set(canvas, "height", height);
  const clamped = new Uint8ClampedArray(pixels.buffer, pixels.byteOffset, pixels.length);
  context.putImageData(new ImageData(clamped, width, height), 0, 0);
}

function menuWords(flags) {
  if (flags & IS_CUT_OFF)
    return ["Connection lost", "Trying again. Check your connection, and keep this page open.", flags & HAS_BEGUN ? "Carry on" : "Play"];
  if (!(flags & HAS_BEGUN))
    return ["Ready when you are", "The game takes over your mouse, and Esc gives it back. Nothing is recorded until you move.", "Play"];
  if (flags & IS_SHARED)
    return ["You are away", "The match goes on for the others. Your time away is not recorded as your play.", "Carry on"];
  return ["Paused", "Nothing is being recorded. The world waits for you, for up to 10 minutes.", "Carry on"];
}

export function showMenu(isWanted, heading, flags) {
  const appears = isWanted && element("menu").hidden;
  set(element("menu"), "hidden", !isWanted);
  set(canvas, "className", isWanted ? "behind" : "");
  if (!isWanted) return set(element("lock-note"), "hidden", true);
  const [title, text, play] = menuWords(flags);
  setText("round", heading || "SimTrace");
  setText("menu-title", title);
  setText("menu-text", text);
  setText("play", play);
  set(element("settings"), "disabled", Boolean(flags & HAS_BEGUN));
  set(element("settings-note"), "hidden", !(flags & HAS_BEGUN));
  for (const part of document.querySelectorAll(".not-in-study")) set(part, "hidden", Boolean(flags & IS_STUDY));
  if (appears) element("play").focus({ preventScroll: true });
}

// As the page's own text, so that it can be in any script. The menu would cover the caption.
export function showInstruction(text) {
  setText("instruction", element("menu").hidden ? text : "");
  setText("menu-instruction", text);
}

export function clearButtons() {
  for (const part of document.querySelectorAll(".keys .declared")) part.remove();
}

export function addButton(does, label, code) {
  const [term, keys, key] = ["dt", "dd", "kbd"].map((tag) => document.createElement(tag));
  term.className = keys.className = "declared";
  term.textContent = does;
  key.textContent = label;
  key.dataset.code = code;
  keys.append(key);
  element("after-buttons").before(term, keys);
  labelKeys().catch(ignore);
}

// Keys go by position, and some browsers can say what is printed on them.
async function labelKeys() {
  const layout = await navigator.keyboard?.getLayoutMap?.();
  for (const key of document.querySelectorAll("kbd[data-code]"))
    key.textContent = layout?.get(key.dataset.code)?.toUpperCase() ?? key.textContent;
}

async function copyCode() {
  getSelection().selectAllChildren(element("code"));
  await navigator.clipboard.writeText(element("code").textContent);
  element("copy").textContent = "Copied";
}

function toggleFullScreen() {
  return document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
}

// Where a browser refuses one of these, the page works without it.
const ignore = () => {};
labelKeys().catch(ignore);
element("copy").onclick = () => copyCode().catch(ignore);
element("fullscreen").onclick = () => toggleFullScreen().catch(ignore);
element("fullscreen").hidden = !document.fullscreenEnabled;
