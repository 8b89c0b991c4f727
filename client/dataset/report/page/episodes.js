// The list and the viewer, over the data that the page carries.

const REPORT_PAGE_SIZE = 15;

// It answers as episode_search.c does for a store.
function embeddedCatalog(episodes) {
  const valueOf = (episode, key) => (key === "outcome" ? reasonOf(episode) : episode[key] ?? "");
  const sortKey = (episode, key) => (key === "seed" ? BigInt(episode.seed ?? 0) : key === "total_reward" ? episode[key] ?? -Infinity : valueOf(episode, key));
  const textOf = (episode) => ["episode_id", "match_id", ...Object.keys(MENUS)].map((key) => valueOf(episode, key)).join(" ").toLowerCase();
  const search = async (query) => {
    const words = (query.search ?? "").toLowerCase().split(" ").filter(Boolean);
    const filters = [...Object.keys(MENUS), "seed"].filter((key) => query[key]);
    const sort = Object.hasOwn(LIST_COLUMNS, query.sort) ? query.sort : "started_utc";
    const found = episodes
      .filter((episode) => filters.every((key) => valueOf(episode, key) === query[key]) && words.every((word) => textOf(episode).includes(word)))
      .map((episode) => [sortKey(episode, sort), episode])
      .sort(([a], [b]) => (a > b) - (a < b))
      .map(([, episode]) => episode);
    if (!query.ascending) found.reverse();
    return { total: found.length, episodes: found.slice(query.offset, query.offset + query.limit) };
  };
  const valuesOf = (key) => [...new Set(episodes.map((episode) => valueOf(episode, key)))].filter(Boolean).sort();
  return { search, takesSql: false, choices: Object.fromEntries(Object.keys(MENUS).map((key) => [key, valuesOf(key)])) };
}

function embeddedRecording(clip) {
  return {
    clip,
    lastFrame: lastFrameOf(clip),
    sensors: ["depth"],
    picture: async (frame) => clip.pictures.findLast((picture) => picture.frame <= frame),
    eventBatches: () => [clip],
  };
}

function episodesSection(summary, { episodes: { columns, rows }, clips }) {
  const sampled = new Set(clips.map((clip) => clip.episode_id));
  const episodes = rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
  for (const episode of episodes) episode.has_clip = sampled.has(episode.episode_id);
  const list = new EpisodeList(embeddedCatalog(episodes), REPORT_PAGE_SIZE);
  list.load(readAddress());
  addEventListener("hashchange", () => {
    if (!location.hash.includes("=")) return;
    list.load(readAddress());
    if (!readAddress().episode) list.element.scrollIntoView();
  });
  return [note("Those in bold are in the viewer. ", code("simtrace web STORE"), " shows every frame of any episode."), list.element];
}

function describeUnsampled(episodeId, { source }, { episodes }) {
  const column = episodes.columns.indexOf("episode_id");
  const isListed = episodes.rows.some((row) => row[column] === episodeId);
  const advice = source.anonymous ? "Its frames were not published." : [
    "Open it in the store browser of ", code("simtrace web STORE"), ", or make a report with ", code(`--where "episode_id = '${episodeId}'"`), "."];
  // Only an id from the data goes into a command.
  return html("p", { id: "unsampled", class: "absent" }, code(episodeId),
    isListed && /^\w[\w.-]*$/.test(episodeId) ? [" is not in this report's sample. ", advice] : " is not in this report's viewer.");
}

function viewerSection(summary, exhibits) {
  const { clips } = exhibits, stage = html("div", { id: "stage" });
  const choices = clips.map((clip) => {
    const label = [clip.scenario, clip.mode, `seed ${clip.seed}`, reasonOf(clip)].filter(Boolean).join(" · ");
    return button(swatch(toneOf(clip), label), () => {
      updateAddress({ episode: clip.episode_id, frame: null });
      follow();
    });
  });
  let player = null;
  const open = (episodeId, frame) => {
    const clip = clips.find((other) => other.episode_id === episodeId);
    player?.close();
    player = clip && new Player(embeddedRecording(clip), frame);
    stage.replaceChildren(player?.element ?? describeUnsampled(episodeId, summary, exhibits));
    choices.forEach((choice, index) => choice.setAttribute("aria-pressed", clips[index] === clip));
  };
  const follow = () => {
    const address = readAddress();
    if (!address.episode) return;
    open(address.episode, frameOfAddress(address));
    stage.scrollIntoView();
  };
  if (clips.length > 0) open(clips[0].episode_id, 0);
  addEventListener("hashchange", follow);
  // A link to the present address changes nothing by itself.
  addEventListener("click", (click) => click.target.closest("a")?.hash === location.hash && follow());
  // Once the section is in the page.
  queueMicrotask(follow);
  return [clips.length > 0 ? html("div", { class: "chooser" }, choices) : note("This report has no sample."), stage];
}
