// This window's place at the review queue. It makes one request at a time, in order.

import { api, randomName } from "../api.js";

export class Seat {
  #path = `review/seats/${randomName()}`;
  #last = Promise.resolve();
  #signal;
  #show;
  answered = []; // jobs, the latest last

  /** `show` gets each new state: the `job` in hand, and how many are `waiting`. */
  constructor(signal, show) {
    this.#signal = signal;
    this.#show = show;
  }

  keep() {
    return this.#inTurn(() => this.#take());
  }

  skip(jobId) {
    return this.#inTurn(() => this.#take({ skip: jobId }));
  }

  answer(job, brand) {
    return this.#inTurn(async () => {
      const unlessAnswered = { json: { brand }, headers: { "If-None-Match": "*" } };
      try {
        this.answered.push(await api("PUT", `jobs/${job.id}/label`, unlessAnswered));
      } finally {
        await this.#take();
      }
    });
  }

  undo() {
    return this.#inTurn(async () => {
      const job = this.answered.at(-1);
      if (!job) return;
      await api("DELETE", `jobs/${job.id}/label`).catch((error) => {
        if (error.status !== 404) throw error; // or else it is erased, with its answer
      });
      this.answered.pop();
      await this.#take({ job: job.id });
    });
  }

  leave() {
    api("DELETE", this.#path, { keepalive: true }).catch(() => {}); // the hold also expires
  }

  async #take(query) {
    this.#show(await api("PUT", this.#path, { query, signal: this.#signal }));
  }

  #inTurn(work) {
    const done = this.#last.then(work);
    this.#last = done.catch(() => {});
    return done;
  }
}
