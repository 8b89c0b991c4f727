// Reads the store through the routes of routes.c.

const PART_FRAMES = 3600;
const LOADED_EVENTS_MAX = 200000;

// The key is kept for this origin, so that an episode's address works in any tab without it.
// One from an earlier run does not replace it.
async function takeKeyFromAddress() {
  const { key } = readAddress();
  if (!key) return;
  const response = await fetchWithKey("api/key", key);
  if (response.ok) localStorage.setItem("key", key);
  updateAddress({ key: null });
}

function fetchWithKey(url, key, signal = null) {
  return fetch(url, { headers: { Authorization: `Bearer ${encodeURIComponent(key)}` }, signal }).catch(() => {
    throw new Error("The store browser did not answer. Check that simtrace web is still running, and what it has logged. Then reload.");
  });
}

async function ask(route, parameters = {}, signal = null) {
  const response = await fetchWithKey(`api/${route}?${formatKeys(parameters)}`, localStorage.getItem("key"), signal);
  if (response.ok) return response.json();
  if (response.status === 401) {
    throw new Error("This page needs the key of the running simtrace web, which makes a new one at each start. " +
      "Open the address that it printed, which is also in the store's file browse.url.");
  }
  throw new Error(await response.text());
}

function storeCatalog(choices) {
  return { choices, takesSql: true, search: (query, signal) => ask("episodes", query, signal) };
}

// A part with very many events ends early.
async function fetchClip(episode, frame) {
  const clip = await ask("part", { episode, frame: frame - (frame % PART_FRAMES) });
  return frame <= lastFrameOf(clip) ? clip : ask("part", { episode, frame });
}

async function* fetchEvents({ episode_id: episode, frame_count }) {
  for (let frame = 0, count = 0; frame < frame_count && count < LOADED_EVENTS_MAX;) {
    const batch = await ask("events", { episode, frame });
    frame = batch.end_frame;
    count += batch.events.length;
    yield { ...batch, remark: frame < frame_count ? `Up to frame ${number(frame - 1)}. The timeline also has the later ones.` : null };
  }
}

// The viewer loads any other part itself, so a frame beyond the end is no error.
async function storeRecording(episode) {
  const clip = await fetchClip(episode, 0);
  return {
    clip,
    lastFrame: clip.frame_count - 1,
    sensors: clip.sensors,
    clipAt: (frame) => fetchClip(episode, frame),
    picture: (frame, sensor) => ask("picture", { episode, frame, sensor }),
    eventBatches: () => fetchEvents(clip),
  };
}
