// Starts the player, or says what the browser lacks. It keeps to syntax that old browsers can read.
(function () {
  "use strict";

  // A module with one function, which makes a vector.
  var SIMD_SAMPLE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 8, 1, 6, 0, 65, 0, 253, 15, 11];
  var UP_TO_DATE = "Open your link in a recent Chrome, Edge, Firefox or Safari.";
  var USE_COMPUTER = "Open your link on a computer with a keyboard and a mouse or trackpad.";
  var STILL_WORKS = "\n\nNothing has been recorded, and your link still works.";

  // Some phones have pointer lock, and some count a pen as a mouse.
  function isTouchDevice() {
    return /Mobi/.test(navigator.userAgent) ||
      (matchMedia("(pointer: coarse)").matches && !matchMedia("(any-pointer: fine)").matches);
  }

  function findMissingFeature() {
    if (typeof WebAssembly !== "object")
      return "It has no WebAssembly, or a security setting has turned that off. " + UP_TO_DATE;
    if (!WebAssembly.validate(new Uint8Array(SIMD_SAMPLE)))
      return "It is too old to run WebAssembly's SIMD instructions. " + UP_TO_DATE;
    if (typeof WebSocket !== "function")
      return "It has no WebSockets, so it cannot reach the server. " + UP_TO_DATE;
    if (!document.body.requestPointerLock)
      return "It has no pointer lock, which lets the mouse turn the view. " + USE_COMPUTER;
    return "";
  }

  function explain(phase, title, text) {
    document.body.setAttribute("data-phase", phase);
    document.getElementById("title").textContent = title;
    document.getElementById("text").textContent = text;
  }

  if (isTouchDevice()) {
    explain("touch_only", "This game needs a keyboard and a mouse",
      "It cannot be played on a phone or by touch. " + USE_COMPUTER + STILL_WORKS);
    return;
  }
  var missing = findMissingFeature();
  if (missing) {
    explain("unsupported", "This browser cannot run the game", missing + STILL_WORKS);
    return;
  }
  var script = document.createElement("script");
  script.type = "module";
  script.src = "main.js";
  script.onerror = function () {
    explain("unloaded", "The game could not be loaded", "Check your connection, and reload this page.");
    var reload = document.getElementById("yes");
    reload.textContent = "Reload";
    reload.hidden = false;
    reload.onclick = function () { location.reload(); };
  };
  document.head.appendChild(script);
})();
