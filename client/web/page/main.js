// Connects the player, which is client/web/player compiled to WebAssembly, to the browser.

import { canvas, element, showCaption, showCompletionUrl, showNotice, showPicture } from "./display.js";
import { Input } from "./input.js";
import { readLink } from "./link.js";
import { checkLink } from "./damaged_link.js";
import { HAS_WORLD, addButton, clearButtons, describeMatch, describeWorld, listWorlds, showMenu } from "./menu.js";
import { progressImports } from "./progress.js";
import { Settings } from "./settings.js";
import { socketImports } from "./socket.js";
import { Program } from "./wasm.js";

// A hidden page gets no animation frames, and must still answer the server and reconnect.
const HIDDEN_UPDATE_MS = 250;
// The short wait between two rounds should not flash a notice, or take the mouse from the game.
const WAITING_NOTICE_DELAY_MS = 1000;

const link = readLink();
const program = new Program();
const player = {};
let input, settings;
let hasCrashed = false;
let lastFrameMs = -Infinity, noticeTimer;
let drawnHeight = 0; // of the latest picture, if it was of a world

const socket = socketImports(program, link.invite, updateIfHidden);
const text = (address) => program.readText(address);

// client/web/player/page.h describes these.
const imports = {
  ...socket,
  ...progressImports(program),
  page_link_option: (name, ...buffer) => program.writeText(link.take(text(name)), ...buffer),
  page_unread_link_key: (...buffer) => program.writeText(link.takeUnreadKey(), ...buffer),
  page_appended_to_link: (...buffer) => program.writeText(link.appended, ...buffer),
  page_hide_link_keys: link.hideKeys,
  page_forget_link_world: (name) => link.forgetWorld(text(name)),
  page_show_completion_url: (url) => showCompletionUrl(text(url)),
  page_key_code: (...buffer) => program.writeText(input.keyCode, ...buffer),
  page_chosen_world: (...buffer) => program.writeText(element("world").value, ...buffer),
  page_host: (...buffer) => program.writeText(location.host, ...buffer),
  page_json_member(json, key, ...buffer) {
    try {
      return program.writeText(JSON.parse(text(json))[text(key)]?.toString(), ...buffer);
    } catch {
      return -1;
    }
  },
  page_show_text(...addresses) {
    const words = addresses.map(text);
    const show = () => {
      if (input) input.isEngaged = false;
      showNotice(...words);
    };
    clearTimeout(noticeTimer);
    if (words[0] === "waiting") noticeTimer = setTimeout(show, WAITING_NOTICE_DELAY_MS);
    else show();
  },
  page_describe_world: (...addresses) => describeWorld(...addresses.map(text)),
  page_describe_match: (match, scenario, params, size) =>
    describeMatch({ match: text(match), scenario: text(scenario), params: text(params), match_size: size }, Boolean(link.invite)),
  page_list_worlds: (scenarios) => listWorlds(text(scenarios)),
  page_clear_buttons: clearButtons,
  page_add_button: (...addresses) => addButton(...addresses.map(text)),
  page_show_game(title, heading, caption, flags, pixels, width, height) {
    clearTimeout(noticeTimer);
    showPicture(text(title), program.bytes(pixels, 4 * width * height), width, height);
    showMenu(!input.isEngaged, text(heading), flags);
    showCaption(text(caption));
    drawnHeight = flags & HAS_WORLD ? height : 0;
  },
};

function offerReload(phase, title, words) {
  showNotice(phase, title, words, "", "Reload");
  element("yes").onclick = () => location.reload();
}

// After a trap the player's memory cannot be trusted, so nothing calls it again.
function guarded(call) {
  return (...given) => {
    try {
      return hasCrashed ? 0 : call(...given);
    } catch (error) {
      hasCrashed = true;
      console.error(error);
      clearTimeout(noticeTimer);
      socket.page_socket_close();
      offerReload("crashed", "The game has stopped", "What you had finished is saved. Reload this page to go on. " +
        `If it stops again, open your link in another browser.\n\nThe cause: ${error}`);
      return 0;
    }
  };
}

// Otherwise there is one update an animation frame, which is how an episode's frame rate is counted.
function updateIfHidden() {
  if (document.hidden || performance.now() - lastFrameMs > HIDDEN_UPDATE_MS) player.player_update();
}

function onAnimationFrame() {
  requestAnimationFrame(onAnimationFrame);
  lastFrameMs = performance.now();
  input.pollPad();
  player.player_set_view(...settings.viewSize());
  player.player_update();
  const startedMs = performance.now();
  drawnHeight = 0;
  player.player_draw(!input.isEngaged);
  settings.noteDrawing(drawnHeight, performance.now() - startedMs);
}

function start() {
  for (const [name, call] of Object.entries(program.exports)) player[name] = guarded(call);
  player._initialize();
  settings = new Settings(player);
  player.player_start(...settings.viewSize(), Boolean(link.invite));
  settings.applyInputSettings();
  input = new Input(player, canvas, () => (element("lock-note").hidden = false));

  element("yes").onclick = (event) => event.detail > 1 || player.player_answer(true);
  element("no").onclick = (event) => event.detail > 1 || player.player_answer(false);
  element("play").onclick = () => input.lockPointer();
  element("world").oninput = () => player.player_choose_world();
  element("next").onclick = (event) => event.detail > 1 || player.player_next_episode();
  element("quit").onclick = (event) => event.detail > 1 || player.player_quit();
  // A page that the browser keeps for its Back button must not hold the person's place.
  addEventListener("pagehide", socket.page_socket_close);
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  setInterval(updateIfHidden, HIDDEN_UPDATE_MS);
  player.player_update();
  requestAnimationFrame(onAnimationFrame);
}

Promise.all([program.load("player.wasm", imports, console.error), checkLink(link)]).then(([, mayPlay]) => mayPlay && start(), (error) => {
  offerReload("unloaded", "The game could not be loaded", `Check your connection, and reload this page.\n\nThe cause: ${error}`);
});
