// What the person sees: a notice, or the game. Text from the server is only ever given to
// textContent.

export const element = (id) => document.getElementById(id);
export const canvas = element("view");
const context = canvas.getContext("2d", { alpha: false });

// These run for each picture, and a page that has not changed need not be laid out again.
export function set(target, property, value) {
  if (target[property] !== value) target[property] = value;
}

export function setText(id, text) {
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
  element("completion-url").hidden = true;
  canvas.hidden = element("menu").hidden = element("instruction").hidden = true;
  element("notice").hidden = false;
  // On the heading and not on a button, so that a key that is still held answers nothing.
  if (isNew) element("title").focus();
}

// The study file's address was checked, but a link with any other scheme could run as a script.
export function showCompletionUrl(url) {
  if (!/^https?:\/\//i.test(url)) return;
  const anchor = element("completion-url");
  anchor.href = url;
  setText("completion-url", `Finish at ${anchor.host}`);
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

// As the page's own text, so that it can be in any script. The menu would cover it.
export function showCaption(text) {
  setText("instruction", element("menu").hidden ? text : "");
}

async function copyCode() {
  getSelection().selectAllChildren(element("code"));
  await navigator.clipboard.writeText(element("code").textContent);
  element("copy").textContent = "Copied";
}

// Where a browser refuses a feature, the page works without it.
export const ignore = () => {};
element("copy").onclick = () => copyCode().catch(ignore);
