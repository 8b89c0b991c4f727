// What the link says after its #, and what others have appended to it.

// A mail program may escape the # as %23, or twice over, which moves the fragment into the path or
// the query. Returns the link as it was sent, or null. A %23 in an appended value is left alone.
function repairEscapedLink() {
  const [, start, escaped] =
    location.href.match(/^([^#]*?)%(?:25)*23(invite[^#]*)/) ?? location.href.match(/^([^#=]*?)%(?:25)*23([^#]*)/) ?? [];
  return start ? `${start}#${escaped.replace(/%(25)*3D/gi, "=").replace(/%(25)*26/g, "&")}` : null;
}

// Prolific and others append ?KEY=VALUE to the whole link, so it may follow the fragment. A ? within
// the JSON of `params` starts no query.
function splitFragment() {
  const fragment = location.hash.slice(1);
  const query = [...fragment.matchAll(/params=[^&]*?(?:\}|%7D)(?=$|[&?])|\?(?=[\w.-]+=)/gi)].find(([found]) => found === "?");
  return query ? [fragment.slice(0, query.index), fragment.slice(query.index + 1)] : [fragment, ""];
}

// The invite is a secret, and a query may name the person. Both leave the address bar, where a
// screenshot would show them. They stay with this entry of the tab's history, which a reload keeps.
export function readLink() {
  const repaired = repairEscapedLink() ?? history.state?.repaired;
  if (repaired) history.replaceState({ repaired }, "", repaired.split("#")[0]);
  const [fragment, afterFragment] = splitFragment();
  // Some mail programs escape the "=".
  const options = new URLSearchParams(fragment.replace(/^invite%3D/i, "invite="));
  const invite = options.get("invite") ?? history.state?.invite ?? "";
  // proto/control/player_url.h describes the mark.
  const isMarked = /^\?s(t(ud?)?)?$|[?&]study($|[?&=])/.test(location.search);
  const hasLostInvite = !invite && (isMarked || options.has("invite") || history.state?.invite === "");
  let appended = history.state?.appended ?? "";
  if (options.has("invite")) {
    options.delete("invite");
    appended = `${location.search}&${afterFragment}&${options}`;
    const rest = String(options);
    history.replaceState({ invite, appended }, "", location.pathname + (isMarked ? "?study" : "") + (rest && `#${rest}`));
  }
  // A link that differs only after its # does not load the page again by itself.
  addEventListener("hashchange", () => location.reload());
  const unreadKeys = new Set(options.keys());
  return {
    invite,
    appended,
    repaired,
    hasLostInvite,
    isBare: !invite && !String(options),
    take(key) {
      unreadKeys.delete(key);
      return options.get(key);
    },
    takeUnreadKey() {
      const [key] = unreadKeys;
      unreadKeys.delete(key);
      return key;
    },
    // A study has no use for keys, and one that was appended with & may name the person.
    hideKeys: () => history.replaceState(history.state, "", location.pathname + location.search),
    // The address may now be bare, but a reload must not take it for a study's link that was cut.
    forgetWorld(name) {
      const fragment = options.has("name") ? `#${new URLSearchParams({ name })}` : "";
      history.replaceState({ ...history.state, isOutsideStudy: true }, "", location.pathname + location.search + fragment);
    },
  };
}
