// What the player keeps across a reload, as client/web/player/tab_progress.h describes.

const SEAT_KEY = "simtrace-seat";

// A seat is stored only as its page goes, so that no other tab takes it from one that still plays.
// A new tab with the same address gets it only in a match, which may have no other seat free.
// Storage may be turned off, and a reload then joins anew.
function takeSeat() {
  try {
    const seat = JSON.parse(localStorage.getItem(SEAT_KEY));
    if (seat?.address !== location.href) return null;
    localStorage.removeItem(SEAT_KEY);
    return seat.isShared || history.state?.progress ? seat : null;
  } catch {
    return null;
  }
}

function leaveSeat(seat) {
  try {
    if (seat?.token) localStorage.setItem(SEAT_KEY, JSON.stringify(seat));
  } catch {}
}

export function progressImports(program) {
  let seat = takeSeat();
  addEventListener("pagehide", () => leaveSeat(seat));

  const keep = (progress) => history.replaceState({ ...history.state, progress }, "");
  return {
    page_kept_progress: (name, ...buffer) => program.writeText(history.state?.progress?.[program.readText(name)]?.toString(), ...buffer),
    page_keep_progress: (seed, played, saved, scenario) => keep({ seed, played, saved, scenario: program.readText(scenario) }),
    page_kept_seat: (...buffer) => program.writeText(seat?.token, ...buffer),
    page_keep_seat(token, isShared) {
      seat = { address: location.href, token: program.readText(token), isShared };
      keep(history.state?.progress ?? {});
    },
  };
}
