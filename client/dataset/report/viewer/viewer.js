// Scrubs one clip at a time. Each of its parts has an `element`, and can `show` a frame.

class Player {
  constructor(clip) {
    this.lastFrame = clip.columns.x_cm.length - 1;
    this.animation = null;
    this.button = html("button", { id: "play" }, "Play");
    this.slider = html("input", { id: "slider", type: "range", max: this.lastFrame, "aria-label": "Frame" });
    this.clock = html("span", { id: "clock" });
    this.button.onclick = () => this.toggle();
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);

    this.parts = [screens(clip), timeline(clip, this.lastFrame, (frame) => this.seek(frame)), readout(clip), pawnMap(clip)];
    const [pictures, lanes, values, map] = this.parts.map((part) => part.element);
    this.element = html("div", {},
      describeClip(clip, this.lastFrame + 1),
      pictures,
      html("div", { class: "deck" },
        html("div", {}, html("div", { class: "controls" }, this.button, this.slider), lanes),
        html("div", {}, html("h3", {}, this.clock), values)),
      map);
    this.show(0);
  }

  show(frame) {
    this.frame = Math.max(0, Math.min(frame, this.lastFrame));
    this.slider.value = this.frame;
    this.clock.textContent = `Frame ${this.frame} · ${fixed(this.frame / FRAMES_PER_SECOND, 2)} s`;
    for (const part of this.parts) part.show(this.frame);
  }

  seek(frame) {
    this.pause();
    this.show(frame);
  }

  pause() {
    cancelAnimationFrame(this.animation);
    this.animation = null;
    this.button.textContent = "Play";
  }

  play() {
    const first = this.frame === this.lastFrame ? 0 : this.frame, startedMs = performance.now();
    const advance = () => {
      const frame = first + Math.floor(((performance.now() - startedMs) / 1000) * FRAMES_PER_SECOND);
      if (frame !== this.frame) this.show(frame);
      if (this.frame === this.lastFrame) this.pause();
      else this.animation = requestAnimationFrame(advance);
    };
    this.button.textContent = "Pause";
    advance();
  }

  toggle() {
    if (this.animation === null) this.play();
    else this.pause();
  }
}

function describeClip(clip, shownFrames) {
  const facts = [
    counted(clip.frame_count, "frame") + (shownFrames < clip.frame_count ? `, of which the first ${number(shownFrames)} are here` : ""),
    clip.foreign && "from another engine",
    clip.client_name && `played by ${clip.client_name}`,
    clip.tag && `tag ${clip.tag}`,
    clip.parent_episode_id && (clip.mode === "input-replay"
      ? `replays ${clip.parent_episode_id}`
      : `branches from ${clip.parent_episode_id} at frame ${clip.branch_frame}`),
  ];
  return html("p", { id: "clip", class: "note" }, code(clip.episode_id), facts.filter(Boolean).map((fact) => ` · ${fact}`));
}

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function viewer(clips) {
  const stage = html("div");
  let player = null;
  const choose = (index) => {
    player?.pause();
    player = new Player(clips[index]);
    stage.replaceChildren(player.element);
    buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === index));
  };
  const buttons = clips.map((clip, index) => {
    const button = html("button", {}, swatch(toneOf(clip), `${clip.mode} · seed ${clip.seed} · ${reasonOf(clip)}`));
    button.onclick = () => choose(index);
    return button;
  });
  choose(0);

  document.addEventListener("keydown", (press) => {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[press.key];
    if (!direction || press.altKey || press.ctrlKey || press.metaKey || !isInSight(stage)) return;
    press.preventDefault();
    player.seek(player.frame + direction * (press.shiftKey ? 10 : 1));
  });
  return [
    note("A frame shows an action with the state and picture that it produced. ← and → step one frame, or ten with Shift."),
    html("div", { class: "chooser" }, buttons),
    stage,
  ];
}
