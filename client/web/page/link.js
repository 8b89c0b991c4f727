// What the link says after its #.

// A mail program may escape the # as %23, or twice over, which moves the fragment into the path or
// the query. Returns the link as it was sent, or null.
function repairEscapedLink() {
  const [, start, escaped] = location.href.match(/^([^#]*?)%(?:25)*23([^#]*)/) ?? [];
  return start ? `${start}#${escaped.replace(/%(25)*3D/gi, "=").replace(/%(25)*26/g, "&")}` : null;
}

// The invite is a secret, so it leaves the address bar, where a screenshot would show it. It stays
// with this entry of the tab's history, which a reload keeps.
export function readLink() {
  const repaired = repairEscapedLink() ?? history.state?.repaired;
  if (repaired) history.replaceState({ repaired }, "", repaired.split("#")[0]);
  // Some mail programs escape the "=".
  const options = new URLSearchParams(location.hash.slice(1).replace(/^invite%3D/i, "invite="));
  const invite = options.get("invite") ?? history.state?.invite ?? "";
  // proto/control/player_url.h describes the mark.
  const isMarked = location.search !== "" && "?study".startsWith(location.search.slice(0, "?study".length));
  const hasLostInvite = !invite && (isMarked || options.has("invite") || history.state?.invite === "");
  if (options.has("invite")) {
    options.delete("invite");
    const rest = String(options);
    history.replaceState({ invite }, "", location.pathname + location.search + (rest && `#${rest}`));
  }
  // A link that differs only after its # does not load the page again by itself.
  addEventListener("hashchange", () => location.reload());
  return {
    invite,
    repaired,
    hasLostInvite,
    isBare: !invite && !String(options),
    take(key) {
      const value = options.get(key);
      options.delete(key);
      return value;
    },
    unreadKey: () => options.keys().next().value,
  };
}
