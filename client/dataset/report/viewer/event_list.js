// An episode's events: their colours, and a list to jump between them.

const EVENT_TONES = 8;
const LISTED_EVENTS_MAX = 200;

const kindOf = (event) => event.kind ?? event.event;

// A shot's three events share a frame, and its outcome stands for them.
const standsAlone = (event) => event.event !== "fire" && event.event !== "shot";

function describeEvent(event) {
  const { target_id, distance_cm, text } = event;
  const distance = event.event === "hit" && distance_cm !== undefined && `at ${number(distance_cm)} cm`;
  const name = event.event === "hit" && kindOf(event) === "miss" ? "miss, struck" : event.event;
  return [name, event.struck === "team_mate" && "team mate", target_id, distance, text].filter(Boolean).join(" ");
}

// Gives each kind a tone when it is first seen. A script's own word is never used as a class.
function eventPalette() {
  const tones = new Map([["hit", "hit"], ["miss", "miss"]]), fixedCount = tones.size;
  return (kind) => {
    if (!tones.has(kind)) tones.set(kind, `kind-${(tones.size - fixedCount) % EVENT_TONES}`);
    return tones.get(kind);
  };
}

class EventList {
  constructor(toneOfKind, seek) {
    this.toneOfKind = toneOfKind;
    this.seek = seek;
    this.events = [];
    this.chosen = [];
    this.frame = 0;
    this.first = null; // the index of the first that is listed
    this.kinds = html("select", { id: "event-kind", "aria-label": "Kind of event" });
    this.kinds.onchange = () => this.choose();
    this.previous = button("‹", () => this.jump(-1), { id: "previous-event", "aria-label": "Previous event", title: "Previous event ([)" });
    this.next = button("›", () => this.jump(1), { id: "next-event", "aria-label": "Next event", title: "Next event (])" });
    this.list = html("div", { id: "event-list" });
    this.remark = note();
    this.element = html("div", { class: "event-list" },
      html("div", { class: "pager" }, html("h3", {}, "Events"), this.kinds, this.previous, this.next), this.list, this.remark);
    this.add({ events: [] });
  }

  // Takes the next stretch of the episode. `jumps` are the frames at which the pawn was teleported.
  add({ events, jumps = [] }) {
    const teleports = jumps.map((frame) => ({ frame, event: "teleport" }));
    this.events = this.events.concat([...events.filter(standsAlone), ...teleports].sort((a, b) => a.frame - b.frame));
    const counts = new Map(), kind = this.kinds.value;
    for (const event of this.events) counts.set(kindOf(event), (counts.get(kindOf(event)) ?? 0) + 1);
    replaceContent(this.kinds, option("", `all (${number(this.events.length)})`),
      [...counts].map(([name, count]) => option(name, `${name} (${number(count)})`)));
    this.kinds.value = kind;
    this.choose();
  }

  choose() {
    this.chosen = this.events.filter((event) => !this.kinds.value || kindOf(event) === this.kinds.value);
    this.first = null;
    this.show(this.frame);
  }

  neighbour(direction) {
    return direction > 0 ? this.chosen.find((event) => event.frame > this.frame) : this.chosen.findLast((event) => event.frame < this.frame);
  }

  jump(direction) {
    const event = this.neighbour(direction);
    if (event) this.seek(event.frame);
  }

  item(event) {
    const text = describeEvent(event);
    return button([html("span", { class: "frame" }, number(event.frame)), swatch(this.toneOfKind(kindOf(event)), text)],
      () => this.seek(event.frame), { title: text });
  }

  // A long list has only the events around the frame.
  show(frame) {
    this.frame = frame;
    const latest = Math.max(this.chosen.findLastIndex((event) => event.frame <= frame), 0), step = LISTED_EVENTS_MAX / 4;
    const first = Math.max(Math.min(latest - (latest % step) - step, this.chosen.length - LISTED_EVENTS_MAX), 0);
    if (first !== this.first) {
      this.first = first;
      const items = this.chosen.slice(first, first + LISTED_EVENTS_MAX).map((event) => this.item(event));
      replaceContent(this.list, items.length > 0 ? items : note("None."));
    }
    const items = [...this.list.querySelectorAll("button")];
    items.forEach((item, index) => item.setAttribute("aria-current", this.chosen[first + index].frame === frame));
    this.previous.disabled = !this.neighbour(-1);
    this.next.disabled = !this.neighbour(1);
    const item = items[latest - first], { scrollTop, clientHeight } = this.list;
    if (item && (item.offsetTop < scrollTop || item.offsetTop + item.offsetHeight > scrollTop + clientHeight)) {
      this.list.scrollTop = item.offsetTop - clientHeight / 2;
    }
  }
}
