import { api, download } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, count, duration } from "../format.js";
import { batchStart } from "../parts/batch-start.js";
import { badge, bar, ending, jobsLink } from "../parts/widgets.js";
import { action, notify, poll } from "../tasks.js";

const TO_REVIEW_AT_ONCE = 100;

export function batchesPage(root, { signal, may }) {
  const list = h("div.stack");
  const cards = new Map();

  async function refresh() {
    const { batches } = await api("GET", "batches", { signal });
    const shown = batches.map((batch) => {
      if (!cards.has(batch.id)) cards.set(batch.id, batchCard(may(), refresh));
      return cards.get(batch.id)(batch);
    });
    if (!shown.length) fill(list, h("p.card.empty", "There are no batches yet."));
    else if (shown.some((card, place) => card !== list.children[place])) fill(list, shown);
  }

  fill(root, h("h1", "Batches"), may() && batchStart(refresh), list);
  poll(1, signal, refresh);
}

/** A function that updates one card. Its buttons stay put, so that no click is lost to progress. */
function batchCard(isAdmin, refresh) {
  const [progress, controls] = [h("div.stack"), h("div.row")];
  const card = h("article.card", progress, controls);
  let last;
  return (batch) => {
    const now = { progress: JSON.stringify([batch, ago(batch.created_at)]), status: batch.status };
    if (now.progress !== last?.progress) fill(progress, summary(batch));
    if (now.status !== last?.status) fill(controls, buttons(batch, isAdmin, refresh));
    last = now;
    return card;
  };
}

function summary(batch) {
  const { id, total, finished, seconds_left: left, photos_per_second: rate } = batch;
  const isUpload = batch.prefix.startsWith("batch-photos/");
  const source = isUpload ? "Uploaded photos" : `${batch.bucket}/${batch.prefix}`;
  const kind = batch.retry_of ? "Retry: " : batch.rerun_of ? "Rerun: " : "";
  const outcome = ([name, photos]) =>
    photos > 0 && jobsLink({ batch: id, ...ending(name) }, `${count(photos)} ${name}`);
  const isGrowing = !(batch.is_listed || batch.finished_at);
  return [
    h(
      "div.row.apart",
      h("div.row", h("h2", kind, source), badge(batch.status)),
      h("small.faint", h("code", id), ` · ${ago(batch.created_at)}`),
    ),
    bar(total && (finished - batch.counts.cancelled) / total),
    h(
      "p.row",
      h("span", `${count(finished)} of ${count(total)}${isGrowing ? "+" : ""}`),
      Object.entries(batch.counts).map(outcome),
      rate > 0 && h("span.faint", `${rate.toFixed(1)} a second`),
      left > 0 && h("span.faint", `${duration(left)} left`),
      batch.error && h("span.fault", batch.error.message),
    ),
  ];
}

function buttons({ id, status, counts, finished_at: isOver }, isAdmin, refresh) {
  const button = (title, work) => h("button", { onclick: action(work) }, title);
  const post = (verb, query) => api("POST", `batches/${id}/${verb}`, { query });
  const act = (verb) => () => post(verb).then(refresh);
  const cancel = () => confirm("Cancel it? The results so far are kept.") && act("cancel")();
  const save = (format) => () => download(`batches/${id}/results`, `${id}.${format}`, { format });
  const review = async () => {
    const { queued } = await post("review", { limit: TO_REVIEW_AT_ONCE });
    notify(`Waiting for a reviewer: ${queued} (${TO_REVIEW_AT_ONCE} at a time).`);
  };
  return [
    status !== "uploading" && [button("CSV", save("csv")), button("JSON Lines", save("jsonl"))],
    isAdmin && [
      status === "running" && button("Pause", act("pause")),
      status === "paused" && button("Resume", act("resume")),
      !isOver && button("Cancel", cancel),
      isOver && counts.failed > 0 && button("Retry the failed", act("retry")),
      isOver && counts.review > 0 && button("Send the unsure to review", review),
    ],
  ];
}
