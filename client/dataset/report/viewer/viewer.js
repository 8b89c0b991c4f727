// Scrubs one episode. Each of its parts has an `element`, and can `show` a frame.
//
// It reads a recording, which has:
//   clip                   the rows around the first frame to show (viewer.h)
//   lastFrame, sensors     the last frame that it can show, and the names for the second screen
//   clipAt(frame)          resolves to the rows around a frame that the latest clip lacks
//   picture(frame, sensor) resolves to the picture at or before that frame
//   eventBatches()         yields the episode's `events` and `jumps` in order, and last perhaps a `remark` on the rest

const ADDRESS_PAUSE_MS = 300;

class Player {
  constructor(recording, frame, sensor) {
    const { clip, lastFrame } = recording;
    this.recording = recording;
    this.animation = null;
    this.addressTimer = null;
    this.isLoading = false;
    this.isClosed = false;
    this.toneOfKind = eventPalette();
    this.button = button("Play", () => this.toggle(), { id: "play" });
    this.slider = html("input", { id: "slider", type: "range", max: lastFrame, "aria-label": "Frame" });
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.clock = html("span", { id: "clock" });
    this.screens = clip.no_pictures ? null : new Screens(recording, sensor, (name) => updateAddress({ episode: clip.episode_id, sensor: name }));
    this.events = new EventList(this.toneOfKind, (to) => this.seek(to));
    this.panes = ["lanes", "values", "map"].map((name) => html("div", { class: name }));
    this.failure = html("div");
    this.element = html("div", { class: "stage" },
      describeClip(clip),
      this.screens?.element ?? html("p", { class: "absent" }, `No pictures: ${clip.no_pictures}.`),
      html("div", { class: "controls" }, this.button, this.slider, this.clock),
      this.failure,
      html("div", { class: "deck" }, this.panes, this.events.element),
      describeOrigins(clip, lastFrame + 1),
      note("A frame shows an action with the state and picture that it produced. ← and → step one frame, or ten with Shift. The keys [\u00a0and\u00a0] jump between events."));
    this.onKey = (press) => this.handleKey(press);
    document.addEventListener("keydown", this.onKey);
    this.setClip(clip);
    this.show(frame);
    this.loadEvents().catch((error) => this.events.remark.replaceChildren(error.message));
  }

  close() {
    this.isClosed = true;
    cancelAnimationFrame(this.animation);
    clearTimeout(this.addressTimer);
    document.removeEventListener("keydown", this.onKey);
  }

  async loadEvents() {
    for await (const batch of this.recording.eventBatches()) {
      if (this.isClosed) return;
      this.events.add(batch);
      this.events.remark.textContent = batch.remark ?? "";
    }
  }

  setClip(clip) {
    this.clip = clip;
    this.parts = [timeline(clip, this.toneOfKind, (frame) => this.seek(frame)), readout(clip), pawnMap(clip)];
    this.parts.forEach((part, index) => this.panes[index].replaceChildren(part.element));
  }

  // One at a time. Meanwhile the panes are marked as out of date.
  async loadClip() {
    if (this.isLoading) return;
    this.isLoading = true;
    const frame = this.frame;
    try {
      this.setClip(await this.recording.clipAt(frame));
      replaceContent(this.failure);
    } catch (error) {
      this.pause();
      replaceContent(this.failure, problem(error));
    }
    this.isLoading = false;
    if (!this.isClosed && (this.frame !== frame || this.hasRows())) this.show(this.frame);
  }

  hasRows() {
    return this.frame >= this.clip.first_frame && this.frame <= lastFrameOf(this.clip);
  }

  show(frame) {
    this.frame = clamp(frame, 0, this.recording.lastFrame);
    this.slider.value = this.frame;
    this.clock.textContent = `Frame ${this.frame} · ${fixed(this.frame / FRAMES_PER_SECOND, 2)} s`;
    this.screens?.show(this.frame);
    this.events.show(this.frame);
    for (const pane of this.panes) pane.setAttribute("aria-busy", !this.hasRows());
    if (this.hasRows()) for (const part of this.parts) part.show(this.frame);
    else this.loadClip();
  }

  seek(frame) {
    this.pause();
    this.show(frame);
  }

  pause() {
    cancelAnimationFrame(this.animation);
    this.animation = null;
    this.button.textContent = "Play";
    // Browsers limit how often an address may change.
    clearTimeout(this.addressTimer);
    if (!this.isClosed) this.addressTimer = setTimeout(() => updateAddress({ episode: this.clip.episode_id, frame: this.frame }), ADDRESS_PAUSE_MS);
  }

  play() {
    const { lastFrame } = this.recording;
    const first = this.frame === lastFrame ? 0 : this.frame, startedMs = performance.now();
    const advance = () => {
      const frame = first + Math.floor(((performance.now() - startedMs) / 1000) * FRAMES_PER_SECOND);
      if (frame !== this.frame) this.show(frame);
      if (this.frame === lastFrame) this.pause();
      else this.animation = requestAnimationFrame(advance);
    };
    this.button.textContent = "Pause";
    advance();
  }

  toggle() {
    if (this.animation === null) this.play();
    else this.pause();
  }

  handleKey(press) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[press.key], jump = { "[": -1, "]": 1 }[press.key];
    // Many keyboards have the brackets on AltGr or Option.
    const isShortcut = press.metaKey || (step && (press.altKey || press.ctrlKey));
    if (!(step || jump) || isShortcut || press.target.matches("[type=search]") || !isInSight(this.element)) return;
    press.preventDefault();
    if (step) this.seek(this.frame + step * (press.shiftKey ? 10 : 1));
    else this.events.jump(jump);
  }
}

// On one line, so that the pictures and the slider have the rest of a small screen.
function describeClip(clip) {
  const facts = [clip.scenario, clip.mode, `seed ${clip.seed}`, counted(clip.frame_count, "frame")].filter(Boolean);
  return html("p", { id: "clip-heading" }, swatch(toneOf(clip), reasonOf(clip)), facts.map((fact) => ` · ${fact}`));
}

function describeOrigins(clip, shownFrames) {
  const parent = clip.parent_episode_id;
  const facts = [
    shownFrames < clip.frame_count && `the first ${number(shownFrames)} frames are here`,
    clip.foreign && "from another engine",
    clip.client_name && `played by ${clip.client_name}`,
    clip.tag && `tag ${clip.tag}`,
    clip.match_id && html("a", { id: "to-match", href: `#${formatKeys({ search: clip.match_id })}` }, "its match's episodes"),
    parent && (clip.mode === "input-replay"
      ? ["replays ", episodeLink(parent)]
      : ["branches from ", episodeLink(parent, clip.branch_frame), ` at frame ${clip.branch_frame}`]),
  ];
  return html("p", { id: "clip", class: "note" }, code(clip.episode_id), facts.filter(Boolean).map((fact) => [" · ", fact]));
}

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

const frameOfAddress = ({ frame }) => Math.max(Math.trunc(Number(frame)) || 0, 0);
