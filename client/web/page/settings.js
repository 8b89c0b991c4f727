// The menu's settings, which this browser remembers.

const STORAGE_KEY = "simtrace-settings";
// Everyone sees the same shape, whatever their window, and so the same part of the world.
const HEIGHTS = [360, 540, 720, 1080];
const AUTOMATIC_HEIGHT = 720;
// An automatic picture shrinks if most of the sampled frames take longer than this to draw.
const SLOW_MS = 10;
const SAMPLE_FRAMES = 21;

const widthOf = (height) => (height * 16) / 9;
const [sensitivity, invert, picture] = ["sensitivity", "invert", "picture"].map((id) => document.getElementById(id));

// Storage may be turned off, and the defaults then do.
function load() {
  try {
    const kept = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
    sensitivity.value = kept.sensitivity ?? 0;
    invert.checked = kept.invert === true;
    picture.value = HEIGHTS.includes(Number(kept.picture)) ? kept.picture : "auto";
  } catch {}
}

function save() {
  try {
    const kept = { sensitivity: sensitivity.value, invert: invert.checked, picture: picture.value };
    localStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
  } catch {}
}

export class Settings {
  automaticHeight = AUTOMATIC_HEIGHT;
  samplesMs = [];

  constructor(player) {
    this.player = player;
    for (const height of HEIGHTS) picture.add(new Option(`${widthOf(height)} × ${height}`, height));
    load();
    document.getElementById("settings").addEventListener("input", () => {
      save();
      this.applyInputSettings();
    });
  }

  // The slider is in doublings.
  applyInputSettings() {
    const factor = Number((2 ** sensitivity.value).toFixed(2));
    document.getElementById("sensitivity-value").textContent = factor.toFixed(2);
    this.player.player_set_input_settings(factor, invert.checked);
  }

  viewSize() {
    const height = Number(picture.value) || this.automaticHeight;
    return [widthOf(height), height];
  }

  noteDrawing(height, tookMs) {
    if (height !== this.automaticHeight || this.samplesMs.push(tookMs) < SAMPLE_FRAMES) return;
    if (this.samplesMs.filter((ms) => ms > SLOW_MS).length > SAMPLE_FRAMES / 2)
      this.automaticHeight = HEIGHTS[Math.max(HEIGHTS.indexOf(height) - 1, 0)];
    this.samplesMs = [];
  }
}
