// The menu over the game: the world, the choice of worlds and the keys. Text from the server is only
// ever given to textContent.

import { canvas, element, ignore, set, setText } from "./display.js";

// PageGameFlag in client/web/player/page.h.
export const HAS_WORLD = 1;
const HAS_BEGUN = 2, IS_SHARED = 4, IS_STUDY = 8, IS_CUT_OFF = 16, IS_QUITTING = 32, OFFERS_WORLDS = 64;

let world = {};
let hadBegun;

export function describeWorld(scenario, title, goal, instruction, result) {
  if (scenario !== world.scenario) element("world").value = scenario;
  world = { scenario, title };
  setText("menu-goal", goal);
  setText("menu-instruction", instruction);
  setText("menu-result", result && `Last episode: ${result}`);
}

// An invite is one person's, so the others then need links of their own.
export function describeMatch(linkKeys, hasInvite) {
  const keys = String(new URLSearchParams(Object.entries(linkKeys).filter(([, value]) => value)));
  const isLoopback = /^(127\.|localhost$|\[::1\])/.test(location.hostname);
  const how = hasInvite ? `Others join by adding this to their own links: &${keys}`
    : `Others ${isLoopback ? "on this computer " : ""}join at ${location.origin}${location.pathname}#${keys}`;
  setText("menu-others", keys && `This is a shared match. ${how}`);
}

export function listWorlds(scenarios) {
  element("world").replaceChildren(...scenarios.split("\n").filter(Boolean).map((scenario) => new Option(scenario, scenario)));
  element("world").value = world.scenario;
}

function menuWords(flags) {
  const play = flags & HAS_BEGUN ? "Carry on" : "Play";
  if (flags & IS_QUITTING && flags & IS_CUT_OFF)
    return ["Waiting to save", "The server cannot be reached. This page keeps trying, and saves your episode as soon as it can. " +
      "If you leave now, the episode is marked as incomplete.", ""];
  if (flags & IS_QUITTING) return ["Saving", "", ""];
  if (flags & IS_CUT_OFF) return ["Connection lost", "Trying again. Check your connection, and keep this page open.", play];
  if (!(flags & HAS_BEGUN))
    return [world.title || "Ready when you are", "The game takes over your mouse, and Esc gives it back. Nothing is recorded until you move.", play];
  if (flags & IS_SHARED) return ["You are away", "The match goes on for the others. Your time away is not recorded as your play.", play];
  return ["Paused", "Nothing is being recorded. The world waits for you, for up to 10 minutes.", play];
}

function quitLabel(flags) {
  if (flags & IS_STUDY) return "";
  if (flags & IS_QUITTING) return flags & IS_CUT_OFF ? "Leave without saving" : "";
  return flags & HAS_BEGUN ? "Save and quit" : "Quit";
}

export function showMenu(isWanted, heading, flags) {
  const appears = isWanted && element("menu").hidden;
  set(element("menu"), "hidden", !isWanted);
  set(canvas, "className", isWanted ? "behind" : "");
  if (!isWanted) return set(element("lock-note"), "hidden", true);
  const [title, text, play] = menuWords(flags);
  const hasBegun = Boolean(flags & HAS_BEGUN), isTroubled = Boolean(flags & (IS_CUT_OFF | IS_QUITTING));
  setText("round", [heading || "SimTrace", title !== world.title && world.title].filter(Boolean).join(" · "));
  setText("menu-title", title);
  setText("menu-text", text);
  setText("play", play);
  setText("next", hasBegun && !isTroubled && !(flags & IS_STUDY) ? "Next episode" : "");
  setText("quit", quitLabel(flags));
  set(element("worlds"), "hidden", hasBegun || isTroubled || !(flags & OFFERS_WORLDS));
  set(element("task"), "hidden", isTroubled);
  set(element("options"), "hidden", Boolean(flags & IS_QUITTING));
  set(element("settings"), "disabled", hasBegun);
  set(element("settings-note"), "hidden", !hasBegun);
  for (const part of document.querySelectorAll(".not-in-study")) set(part, "hidden", Boolean(flags & IS_STUDY));
  // In a pause the keys do nothing and the settings are fixed, so they are folded away.
  if (hasBegun !== hadBegun) element("options").open = !hasBegun;
  hadBegun = hasBegun;
  if (appears) element("play").focus({ preventScroll: true });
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

function toggleFullScreen() {
  return document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
}

labelKeys().catch(ignore);
element("fullscreen").onclick = () => toggleFullScreen().catch(ignore);
element("fullscreen").hidden = !document.fullscreenEnabled;
