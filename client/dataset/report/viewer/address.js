// The page's state in its address, as #key=value&key=value.

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// A key whose value is empty is left out.
function formatKeys(keys) {
  return String(new URLSearchParams(Object.entries(keys).filter(([, value]) => value !== null && value !== undefined && value !== "")));
}

// An anchor, such as #validity, is a key without a value, and so is dropped.
const addressWith = (changes) => `#${formatKeys({ ...readAddress(), ...changes })}`;
const episodeAddress = (episode, frame = null) => addressWith({ episode, frame });
const episodeLink = (episode, frame = null) => html("a", { href: episodeAddress(episode, frame) }, code(episode));

// It adds no entry to the history, and fires no event.
function updateAddress(changes) {
  history.replaceState(null, "", addressWith(changes));
}
