import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, count } from "../format.js";
import { answers, keyed, pressKeyed } from "../parts/answers.js";
import { photo } from "../parts/photo.js";
import { Seat } from "../parts/seat.js";
import { readings, reason } from "../parts/verdict.js";
import { poll, report } from "../tasks.js";

const IDLE_SECONDS = 90; // then the photo goes back, since a customer may be waiting for it

export async function reviewPage(root, { signal }) {
  const { brands } = await api("GET", "brands", { signal });
  const [counts, desk, lastAnswer] = [h("p.faint"), h("div"), h("span.faint", { role: "status" })];
  const seat = new Seat(signal, show);
  const undo = keyed("button", ["Backspace"], "⌫", () => seat.undo().catch(report), "Undo");
  let inHand; // a job's id, null for none, or undefined before the first and while paused
  let activeAt = Date.now();
  let isPaused = false;

  function show({ job, waiting }) {
    const { live, audit, bulk } = waiting;
    fill(counts, `${count(live)} live · ${count(audit)} spot checks · ${count(bulk)} bulk`);
    const last = seat.answered.at(-1);
    fill(lastAnswer, last && `${last.file ?? "The last photo"}: ${last.label.brand ?? "retake"}`);
    undo.disabled = !last;
    if (isPaused || inHand === (job?.id ?? null)) return;
    [inHand, activeAt] = [job?.id ?? null, Date.now()];
    fill(desk, job ? question(job) : h("p.card.empty", "Nothing is waiting for you."));
  }

  function question(job) {
    const choices = answers(job.verdict, brands, async (brand) => {
      choices.disabled = true;
      await seat.answer(job, brand).catch(report);
      choices.disabled = false; // they are still on the page only if the answer did not arrive
    });
    const origin = [job.file, job.batch ? "a batch" : job.kiosk, ago(job.created_at)];
    return h(
      "section.card.beside-photo",
      photo(job, signal, () => (choices.disabled = false)),
      h(
        "div.stack",
        h(
          "div",
          h("h2", reason(job) ?? "A spot check of an accepted photo."),
          h("a.faint", { href: `#/jobs/${job.id}` }, origin.filter(Boolean).join(" · ")),
        ),
        readings(job.verdict),
        choices,
      ),
    );
  }

  function skip() {
    if (inHand) seat.skip(inHand).catch(report);
  }

  async function tend() {
    if (inHand && Date.now() - activeAt > IDLE_SECONDS * 1000) {
      [isPaused, inHand] = [true, undefined];
      seat.leave();
      fill(desk, h("p.card.empty", "Paused while you were away. Click or press a key to go on."));
    }
    if (!isPaused) await seat.keep();
  }

  const wake = () => ([isPaused, activeAt] = [false, Date.now()]);
  addEventListener("keydown", (event) => isPaused || pressKeyed(root, event), { signal });
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, wake, { signal });
  addEventListener("visibilitychange", () => document.hidden && seat.leave(), { signal });
  signal.addEventListener("abort", () => seat.leave());

  fill(
    root,
    h("div.row.apart", h("h1", "Review"), counts),
    desk,
    h("div.row", keyed("button", ["ArrowRight"], "→", skip, "Skip"), undo, lastAnswer),
  );
  poll(1, signal, tend);
}
