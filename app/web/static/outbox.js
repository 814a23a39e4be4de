// Everything a reviewer does is written here first, and stays until the server has it on disk.
import { post } from "./common.js";

const RETRY_MS = 2000;
const BATCH = 100;

export class Outbox {
  failure = null;
  #prefix;
  #onChange;
  #sending = null;
  #retry;

  constructor(project, reviewer, onChange) {
    this.#prefix = `clipquiz:${project}:${reviewer}:outbox:`;
    this.#onChange = onChange;
    addEventListener("online", () => this.flush());
  }

  get unsaved() { return this.#entries().filter(entry => !entry.refusal); }
  get refused() { return this.#entries().filter(entry => entry.refusal); }

  add(event) {
    this.#store({ event, order: (this.#entries().at(-1)?.order ?? 0) + 1 });
    this.#onChange();
    this.flush();
  }

  dismissRefused() {
    for (const { event } of this.refused) localStorage.removeItem(this.#prefix + event.id);
    this.#onChange();
  }

  flush() {
    this.#sending ??= this.#sendAll().finally(() => { this.#sending = null; });
    return this.#sending;
  }

  async #sendAll() {
    clearTimeout(this.#retry);
    try {
      for (let batch; (batch = this.unsaved.slice(0, BATCH)).length; ) {
        const { refused } = await post("api/events", batch.map(entry => entry.event));
        for (const entry of batch) {
          const refusal = refused[entry.event.id];
          if (refusal) this.#store({ ...entry, refusal });
          else localStorage.removeItem(this.#prefix + entry.event.id);
        }
      }
      this.failure = null;
    } catch (error) {
      this.failure = error;
      this.#retry = setTimeout(() => this.flush(), RETRY_MS);
    }
    this.#onChange();
  }

  // One key for each event, so that two tabs cannot overwrite each other's.
  #store(entry) { localStorage.setItem(this.#prefix + entry.event.id, JSON.stringify(entry)); }

  #entries() {
    return Object.keys(localStorage)
      .filter(key => key.startsWith(this.#prefix))
      .map(key => JSON.parse(localStorage.getItem(key)))
      .filter(Boolean)
      .sort((first, second) => first.order - second.order);
  }
}
