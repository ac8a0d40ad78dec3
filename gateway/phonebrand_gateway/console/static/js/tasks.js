// Runs work in the background, and says so when it fails.

import { sleep } from "./api.js";

const notice = document.querySelector(".notice");
let hiding;

export function notify(message) {
  Object.assign(notice, { textContent: message, hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => (notice.hidden = true), 6000);
}

export function report(error) {
  if (error.name !== "AbortError" && error.status !== 401) notify(error.message);
}

/** A handler for a button or a form. Its button is off until the work is done. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    button.disabled = true;
    try {
      await work(event);
    } catch (error) {
      report(error);
    } finally {
      button.disabled = false;
    }
  };
}

/** Until the page is left, and only while someone can see it. */
export async function poll(seconds, signal, work) {
  while (!signal.aborted) {
    if (!document.hidden) await work().catch(report);
    await sleep(seconds);
  }
}

/** A few at a time, which leaves the browser connections for everything else. */
export async function eachAtOnce(items, work) {
  const rest = [...items];
  const lane = async () => {
    while (rest.length) await work(rest.shift());
  };
  await Promise.all([lane(), lane(), lane()]).finally(() => (rest.length = 0));
}
