// The keyboard, the mouse and gamepads. They reach the game only while it has the person's
// attention: the pointer is locked, or a gamepad is in use.

const PAD_TRIGGER = 7;
const MOUSE_LEFT = 0, MOUSE_RIGHT = 2;
// InputEventKind in client/play/input_event.h, and MouseMode in client/play/screen.h.
const PRESS = 0, REPEAT = 1, RELEASE = 2;
const MOUSE_UNKNOWN = 0, MOUSE_RAW = 1, MOUSE_ADJUSTED = 2;

export class Input {
  isEngaged = false;
  keyCode = "";
  heldKeys = new Set(); // also while the menu is open

  constructor(player, canvas, onLockRefused) {
    this.player = player;
    this.canvas = canvas;
    this.onLockRefused = onLockRefused;

    document.addEventListener("pointerlockchange", () => (this.hasLock() ? this.engage() : this.disengage()));
    document.addEventListener("pointerlockerror", onLockRefused);
    document.addEventListener("visibilitychange", () => document.hidden && this.disengage());
    addEventListener("blur", () => this.disengage());
    addEventListener("blur", () => this.heldKeys.clear());
    addEventListener("pagehide", () => this.disengage());

    addEventListener("keydown", (event) => this.onKey(event, true));
    addEventListener("keyup", (event) => this.onKey(event, false));
    // A tap also sends mouse events. It would start a round for someone who has no keys to move with.
    addEventListener("pointerdown", (event) => event.pointerType !== "mouse" && this.hasLock() && event.preventDefault());
    addEventListener("mousedown", (event) => this.onButton(event, true));
    addEventListener("mouseup", (event) => this.onButton(event, false));
    addEventListener("mousemove", (event) => {
      if (this.hasLock()) player.player_move_mouse(event.movementX, event.movementY);
    });
    addEventListener("contextmenu", (event) => this.hasLock() && event.preventDefault());
    canvas.addEventListener("click", () => this.hasLock() || this.lockPointer());
  }

  hasLock() {
    return document.pointerLockElement === this.canvas;
  }

  // Only a click or a key may call this. Raw movement has no acceleration, as in the native player.
  async lockPointer() {
    // A browser that does not know the option never reads it, and gives the lock all the same.
    let knowsOption = false;
    try {
      await this.canvas.requestPointerLock({
        get unadjustedMovement() {
          return (knowsOption = true);
        },
      });
      this.player.player_set_mouse_mode(knowsOption ? MOUSE_RAW : MOUSE_ADJUSTED);
    } catch {
      this.player.player_set_mouse_mode(MOUSE_ADJUSTED);
      await this.canvas.requestPointerLock()?.catch(this.onLockRefused);
    }
  }

  engage() {
    this.isEngaged = true;
    this.player.player_carry_on();
    for (const code of this.heldKeys) this.sendKey(code, REPEAT);
  }

  disengage() {
    if (this.hasLock()) document.exitPointerLock();
    this.isEngaged = false;
    this.player.player_pause();
    this.player.player_set_mouse_mode(MOUSE_UNKNOWN);
  }

  // Returns whether the game uses the key.
  sendKey(code, kind) {
    this.keyCode = code;
    return this.player.player_key(kind);
  }

  onKey(event, isDown) {
    // macOS reports no release of a key while Command is down, so the key would stay held.
    if (event.key === "Meta") this.heldKeys.clear();
    if (event.key === "Escape" || event.key === "Meta") return this.isEngaged && this.disengage();
    if (isDown && (event.ctrlKey || event.altKey || event.metaKey)) return;
    if (isDown) this.heldKeys.add(event.code);
    else this.heldKeys.delete(event.code);
    if (!this.isEngaged) return;
    if (this.sendKey(event.code, event.repeat ? REPEAT : isDown ? PRESS : RELEASE) || event.repeat) event.preventDefault();
  }

  onButton(event, isDown) {
    if (this.hasLock() && [MOUSE_LEFT, MOUSE_RIGHT].includes(event.button))
      this.player.player_click(isDown, event.button === MOUSE_RIGHT);
  }

  // A gamepad sends no events, so call this for each display frame.
  pollPad() {
    const pads = document.hasFocus() ? [...(navigator.getGamepads?.() ?? [])] : [];
    const [pad] = pads.filter((one) => one?.mapping === "standard").sort((a, b) => b.timestamp - a.timestamp);
    const axes = [0, 1, 2, 3].map((axis) => pad?.axes[axis] ?? 0);
    const values = (pad?.buttons ?? []).map((button) => button.value);
    const mask = values.reduce((bits, value, place) => bits | ((value > 0.5) << place), 0);
    if (this.player.player_pad(...axes, values[PAD_TRIGGER] ?? 0, mask)) this.isEngaged = true;
  }
}
