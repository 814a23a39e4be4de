// The clips that this screen holds on lease: the one shown, the next, and the one before.
import { newId, post } from "./common.js";
import { isWriting, liveDialog } from "./dialog.js";

const AHEAD = 1;
const RENEW_MS = 20000;
const POLL_MS = 1000;
const WRITING_POLL_MS = 300;
const HANDOVER = "clipquiz:before-reload";

export class Queue {
  current = null;
  previous = null;
  ahead = [];
  server = null; // its latest counts and activity
  failure = null;
  outdated = false; // clips have been left since the server said that
  #seat = newId();
  #extra;
  #outbox;
  #onChange;
  #onRefresh;
  #syncing = false;
  #again = false;
  #timer;

  constructor(outbox, onChange, onRefresh) {
    this.#onRefresh = onRefresh;
    this.#outbox = outbox;
    this.#onChange = onChange;
    this.#extra = JSON.parse(sessionStorage.getItem(HANDOVER)) ?? {};
    sessionStorage.removeItem(HANDOVER);
    addEventListener("pagehide", () => {
      sessionStorage.setItem(HANDOVER, JSON.stringify({ replaces: this.#seat, prefer: this.current?.id }));
      // Given back, a live dialog would be finished by the model while the page reloads.
      const holding = liveDialog(this.current) ? [this.current.id] : [];
      post("api/leases", { seat: this.#seat, holding }, { keepalive: true }).catch(() => {});
    });
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  get clips() { return [this.current, ...this.ahead, this.previous].filter(Boolean); }

  advance() {
    this.outdated = true;
    this.previous = this.current;
    this.current = this.ahead.shift() ?? null;
    this.sync();
  }

  returnTo(clip) {
    if (clip === this.current) return;
    this.ahead = [this.current, ...this.ahead].filter(each => each && each.id !== clip.id);
    this.previous = null;
    this.current = clip;
    this.sync();
  }

  reviewSkipped() {
    this.previous = null;
    this.#extra.with_skipped = true;
    this.sync();
  }

  async sync() {
    this.#again = true;
    if (this.#syncing) return;
    this.#syncing = true;
    clearTimeout(this.#timer);
    while (this.#again) {
      await this.#outbox.flush();
      this.#again = false;
      this.failure = await this.#lease().then(() => null, error => error);
      if (!this.#again) this.outdated = false;
      this.#onChange();
    }
    this.#syncing = false;
    const soon = this.#wanted() || this.failure ? POLL_MS : RENEW_MS;
    this.#timer = setTimeout(() => this.sync(), isWriting(this.current) && !this.failure ? WRITING_POLL_MS : soon);
  }

  #wanted() { return Math.max(0, AHEAD - this.ahead.length) + (this.current ? 0 : 1); }

  async #lease() {
    // A clip with unsaved verdicts still looks open to the server.
    const unsaved = this.#outbox.unsaved.map(({ event }) => event.clip);
    const holding = [...new Set([...this.clips.map(clip => clip.id), ...unsaved])];
    const inHand = [this.current, ...this.ahead].filter(clip => clip && clip.kind !== "practice");
    const in_hand = inHand.flatMap(clip => clip.pairs).filter(pair => pair.status === "pending").length + unsaved.length;
    const refresh = isWriting(this.current) ? this.current.id : undefined;
    const extra = { ...this.#extra };
    const reply = await post("api/leases", { seat: this.#seat, holding, want: this.#wanted(), in_hand, refresh, ...extra });
    // With anything unsaved, the reply may be from before the reviewer's last request.
    if (reply.refreshed && reply.refreshed.id === this.current?.id && !this.#again && !unsaved.length) this.#onRefresh(reply.refreshed);
    for (const name in extra) delete this.#extra[name];
    this.server = reply;
    const fresh = reply.clips.filter(({ id }) => !this.clips.some(clip => clip.id === id));
    this.ahead = [...this.ahead.filter(clip => !reply.lost.includes(clip.id)), ...fresh];
    if (reply.lost.includes(this.previous?.id)) this.previous = null;
    if (this.current) this.current.taken = reply.lost.includes(this.current.id);
    this.current ??= this.ahead.shift() ?? null;
  }
}
