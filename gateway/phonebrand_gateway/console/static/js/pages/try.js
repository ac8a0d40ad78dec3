import { api, finished, randomName } from "../api.js";
import { fill, h } from "../dom.js";
import { photo } from "../parts/photo.js";
import { outcome } from "../parts/verdict.js";
import { badge, picker } from "../parts/widgets.js";
import { eachAtOnce } from "../tasks.js";

export function tryPage(root, { signal }) {
  const tried = h("div.tried");

  function take(files) {
    const cards = files.map((file) => [file, h("article.card", badgeAndName("queued", file))]);
    tried.prepend(...cards.map(([, card]) => card));
    eachAtOnce(cards, ([file, card]) => recognise(file, card, signal));
  }

  const drop = h(
    "div.card.drop",
    h("h1", "Drop photos of phone backs"),
    h("p.faint", "Each goes through the fleet as a kiosk's photo does."),
    picker("Choose photos", { accept: "image/*,.heic,.heif" }, take),
  );
  // Anywhere on the page, since a near miss would make the browser open the file instead.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const handle = (event) => {
      event.preventDefault();
      drop.classList.toggle("is-over", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    };
    addEventListener(type, handle, { signal });
  }
  fill(root, drop, tried);
}

async function recognise(file, card, signal) {
  const headers = { Prefer: "wait=20", "Idempotency-Key": randomName() };
  const submission = { query: { file: file.name }, body: file, headers, signal };
  try {
    const job = await finished(await api("POST", "jobs", submission), signal);
    const link = h("a", { href: `#/jobs/${job.id}` }, file.name);
    fill(card, job.verdict && photo(job, signal), outcome(job), link);
  } catch (error) {
    fill(card, badgeAndName("failed", file), h("p.fault", error.message));
  }
}

function badgeAndName(state, file) {
  return h("p.row.apart", h("span", file.name), badge(state));
}
