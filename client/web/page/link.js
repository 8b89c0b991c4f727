// What the link says after its #.

// The invite is a secret, so it leaves the address bar, where a screenshot would show it. It stays
// with this entry of the tab's history, which a reload keeps.
export function readLink() {
  // Some mail programs escape the "=".
  const options = new URLSearchParams(location.hash.slice(1).replace(/^invite%3D/i, "invite="));
  const invite = options.get("invite") ?? history.state?.invite ?? "";
  if (options.has("invite")) {
    options.delete("invite");
    const rest = String(options);
    history.replaceState({ invite }, "", location.pathname + location.search + (rest && `#${rest}`));
  }
  // A link that differs only after its # does not load the page again by itself.
  addEventListener("hashchange", () => location.reload());
  return {
    invite,
    take(key) {
      const value = options.get(key);
      options.delete(key);
      return value;
    },
    unreadKey: () => options.keys().next().value,
  };
}
