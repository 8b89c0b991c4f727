// Shows what the address names: an episode, or else the list.

const PAGE_SIZE = 50;

class StorePage {
  constructor() {
    this.player = null;
    this.visit = 0; // counts addresses, so that a late answer to an earlier one is dropped
    this.hasFailed = false;
  }

  fill(title, heading, body) {
    document.title = title;
    replaceContent(document.querySelector("header"), heading);
    replaceContent(document.querySelector("main"), body);
  }

  async showList(address, visit) {
    const { path, choices } = await ask("store");
    if (visit !== this.visit) return;
    const list = new EpisodeList(storeCatalog(choices), PAGE_SIZE);
    this.fill("SimTrace episodes", [html("h1", {}, "SimTrace episodes"), code(path)], list.element);
    list.load(address);
  }

  async showEpisode(address, visit) {
    const recording = await storeRecording(address.episode);
    if (visit !== this.visit) return;
    this.player = new Player(recording, frameOfAddress(address), address.sensor);
    this.fill(address.episode, [this.listLink(), code(address.episode)], this.player.element);
    scrollTo(0, 0);
  }

  listLink() {
    return html("a", { id: "to-list", href: addressWith({ episode: null, frame: null }) }, "‹ Episodes");
  }

  async follow() {
    const visit = ++this.visit;
    this.player?.close();
    this.hasFailed = false;
    try {
      await takeKeyFromAddress();
      const address = readAddress();
      await (address.episode ? this.showEpisode(address, visit) : this.showList(address, visit));
    } catch (error) {
      if (visit !== this.visit) return;
      this.hasFailed = true;
      this.fill("SimTrace episodes", readAddress().episode ? this.listLink() : html("h1", {}, "SimTrace episodes"), problem(error));
    }
  }
}

function main() {
  const page = new StorePage();
  addEventListener("hashchange", () => page.follow());
  // Another tab has opened the address with the new key.
  addEventListener("storage", () => page.hasFailed && page.follow());
  page.follow();
}

main();
