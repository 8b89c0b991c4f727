// Stops a link that has lost its invite before it connects. On the server's own computer it would
// otherwise play outside its study, with no consent page.

import { element, showNotice } from "./display.js";

const OPEN_WHOLE_LINK = "Copy the whole link from your message into the address bar, with the long part after the #. " +
  "If that fails, ask the person who sent it for a new one.";

function pressed(id) {
  return new Promise((resolve) => (element(id).onclick = resolve));
}

// A participant's link without the ?study mark, cut at its #, is the gateway's bare address.
async function mayBeCutStudyLink(link) {
  return link.isBare && !history.state?.isOutsideStudy && (await fetch("unmarked-links.json")).json();
}

// Resolves to whether the player may start.
export async function checkLink(link) {
  if (link.repaired) {
    showNotice("escaped_link", "This link was changed on its way",
      "Its # has become %23, which some mail programs do. Nothing has been recorded.", "", "Open the repaired link");
    await pressed("yes");
    location.replace(link.repaired);
    return false;
  }
  if (link.hasLostInvite) {
    showNotice("no_invite", "This link has lost its invite",
      `Its end is missing, perhaps cut off by a mail program. Nothing has been recorded.\n\n${OPEN_WHOLE_LINK}`);
    return false;
  }
  if (await mayBeCutStudyLink(link)) {
    showNotice("bare_address", "Were you sent a link to a study?",
      `Then its end is missing, and this page is not the study. Nothing has been recorded.\n\n${OPEN_WHOLE_LINK}`,
      "", "", "I run this server: record my play outside the study");
    await pressed("no");
    history.replaceState({ isOutsideStudy: true }, "");
  }
  return true;
}
