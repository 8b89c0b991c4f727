// The list of episodes, with its search, filters, order and pages. All of those are kept in the address.
//
// Its `catalog` has `choices`, the values for each menu; `takesSql`; and `search(query, signal)`, which resolves to the
// `total` that match and one page of `episodes`.

const MENUS = { scenario: "Scenario", mode: "Mode", outcome: "Outcome", client_name: "Player", tag: "Tag" };
const QUERY_KEYS = ["search", ...Object.keys(MENUS), "seed", "where", "sort", "ascending", "offset"];
const TYPING_PAUSE_MS = 200;

// An incomplete episode may have an end reason.
const reasonOf = (episode) => (episode.status === "incomplete" ? null : episode.end_reason) ?? "incomplete";
const toneOf = (episode) => endTone(reasonOf(episode), episode.success && episode.status !== "incomplete");
const startOf = (episode) => episode.started_utc?.slice(0, 19).replace("T", " ") ?? episode.episode_id;

// Each is a heading, a cell, and whether it holds numbers.
const LIST_COLUMNS = {
  started_utc: ["Started (UTC)", (episode) => html("a", { href: episodeAddress(episode.episode_id), title: episode.episode_id }, startOf(episode))],
  scenario: ["Scenario", (episode) => episode.scenario],
  mode: ["Mode", (episode) => episode.mode],
  seed: ["Seed", (episode) => episode.seed, true],
  outcome: ["Outcome", (episode) => swatch(toneOf(episode), reasonOf(episode))],
  frame_count: ["Frames", (episode) => number(episode.frame_count), true],
  total_reward: ["Reward", (episode) => number(episode.total_reward ?? null), true],
  client_name: ["Player", (episode) => episode.client_name],
  tag: ["Tag", (episode) => episode.tag],
};

class EpisodeList {
  constructor(catalog, pageSize) {
    this.catalog = catalog;
    this.pageSize = pageSize;
    this.query = {};
    this.fields = {};
    this.request = null;
    this.typing = null;
    // A column that no episode has, such as the players in evidence, takes no room.
    this.columns = Object.keys(LIST_COLUMNS).filter((key) => catalog.choices[key]?.length !== 0);
    this.count = html("span", { id: "episode-count", role: "status" });
    this.previous = button("Previous", () => this.change({ offset: Math.max(this.offset() - pageSize, 0) || null }));
    this.next = button("Next", () => this.change({ offset: this.offset() + pageSize }), { id: "next-page" });
    const clear = button("Clear", () => this.load({}, true), { id: "clear-filters" });
    this.results = html("div", { id: "episode-rows" });
    this.element = html("div", { class: "episode-list" }, this.filters(),
      html("div", { class: "pager" }, this.count, clear, this.previous, this.next), this.results);
  }

  filters() {
    const field = (key, name, control) => {
      this.fields[key] = control;
      return html("label", { class: key }, html("span", {}, name), control);
    };
    const textField = (key, name, placeholder) => {
      const input = html("input", { id: `filter-${key}`, type: "search", placeholder, spellcheck: "false", autocomplete: "off" });
      input.onchange = () => this.applyFields();
      // Half a condition is no SQL, so that one waits for Enter.
      input.oninput = () => {
        if (key === "where" && input.value) return;
        clearTimeout(this.typing);
        this.typing = setTimeout(() => this.applyFields(), TYPING_PAUSE_MS);
      };
      return field(key, name, input);
    };
    const menu = (key) => {
      const select = html("select", { id: `filter-${key}` }, option("", "any"), this.catalog.choices[key].map((value) => option(value)));
      select.onchange = () => this.applyFields();
      return field(key, MENUS[key], select);
    };
    return html("div", { class: "filters" },
      textField("search", "Search", "id, scenario, player, tag, …"),
      textField("seed", "Seed", "any"),
      Object.keys(MENUS).filter((key) => this.columns.includes(key)).map(menu),
      this.catalog.takesSql && textField("where", "SQL condition, as for --where", "shots_hit > 0 AND filled_frames = 0"));
  }

  offset() {
    return Math.max(Math.trunc(Number(this.query.offset)) || 0, 0);
  }

  applyFields() {
    clearTimeout(this.typing);
    const values = Object.entries(this.fields).map(([key, field]) => [key, field.type === "search" ? field.value.trim() : field.value]);
    if (values.some(([key, value]) => value !== (this.query[key] ?? ""))) this.change({ ...Object.fromEntries(values), offset: null });
  }

  change(changes) {
    this.query = { ...this.query, ...changes };
    updateAddress(this.query);
    this.refresh();
  }

  // Takes the query from an address's keys.
  load(keys, writesAddress = false) {
    this.query = Object.fromEntries(QUERY_KEYS.map((key) => [key, keys[key] ?? null]));
    for (const [key, field] of Object.entries(this.fields)) {
      const value = this.query[key] ?? "";
      // A menu may not have every value.
      if (field.options && ![...field.options].some((choice) => choice.value === value)) field.append(option(value));
      field.value = value;
    }
    if (writesAddress) updateAddress(this.query);
    return this.refresh();
  }

  async refresh() {
    this.request?.abort();
    const request = this.request = new AbortController();
    this.results.setAttribute("aria-busy", true);
    try {
      const found = await this.catalog.search({ ...this.query, offset: this.offset(), limit: this.pageSize }, request.signal);
      if (request.signal.aborted) return;
      if (found.episodes.length === 0 && this.offset() > 0) return this.change({ offset: null });
      this.show(found);
    } catch (error) {
      if (request.signal.aborted) return;
      this.count.textContent = "";
      this.previous.disabled = this.next.disabled = true;
      replaceContent(this.results, problem(error));
    }
    this.results.setAttribute("aria-busy", false);
  }

  heading(key) {
    const [name, , isNumeric] = LIST_COLUMNS[key];
    const isSorted = key === (this.query.sort ?? "started_utc"), isAscending = Boolean(this.query.ascending);
    const ascendsFirst = key in MENUS || key === "seed";
    const sort = () => this.change({ sort: key, ascending: (isSorted ? !isAscending : ascendsFirst) ? 1 : null, offset: null });
    return html("th", { class: isNumeric ? "numeric" : "", "aria-sort": isSorted ? (isAscending ? "ascending" : "descending") : "none" },
      button(name, sort, { id: `sort-${key}` }));
  }

  row(episode) {
    const cell = (key) => {
      const [, content, isNumeric] = LIST_COLUMNS[key];
      const value = content(episode) || NOTHING;
      return html("td", { class: isNumeric ? "numeric" : key, ...typeof value === "string" && { title: value } }, value);
    };
    const row = html("tr", { class: episode.has_clip ? "has-clip" : "" }, this.columns.map(cell));
    row.onclick = (click) => {
      if (!click.target.closest("a") && getSelection().isCollapsed) row.querySelector("a").click();
    };
    return row;
  }

  show({ total, episodes }) {
    const first = this.offset(), end = first + episodes.length, focused = document.activeElement.id;
    const isFiltered = Object.keys(this.fields).some((key) => this.query[key]);
    this.count.textContent = (total > episodes.length ? `${number(first + 1)} to ${number(end)} of ` : "") + counted(total, "episode");
    this.previous.disabled = first === 0;
    this.next.disabled = end >= total;
    replaceContent(this.results, total === 0
      ? html("p", { class: "absent" }, isFiltered ? "No episode matches. Clear the filters to see them all." : "No episode has ended yet.")
      : html("div", { class: "scroller" }, html("table", {},
        html("thead", {}, html("tr", {}, this.columns.map((key) => this.heading(key)))),
        html("tbody", {}, episodes.map((episode) => this.row(episode))))));
    if (focused.startsWith("sort-")) document.getElementById(focused)?.focus();
  }
}
