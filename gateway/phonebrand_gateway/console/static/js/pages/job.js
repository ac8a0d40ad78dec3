import { api, download, finished } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, moment } from "../format.js";
import { photo } from "../parts/photo.js";
import { outcome } from "../parts/verdict.js";
import { card, facts, jobsLink, select, table } from "../parts/widgets.js";
import { action } from "../tasks.js";

const RETAKE = "(retake)";

export async function jobPage(root, { id, signal, may }) {
  const [first, { brands }] = await Promise.all([
    api("GET", `jobs/${id}`, { signal }),
    api("GET", "brands", { signal }),
  ]);
  let picture = h("figure.photo", "The photo is shown once the job has finished.");

  function show(job) {
    const mayAnswer = job.verdict && !job.rerun_of && may("reviewer");
    const mayRetry = ["failed", "cancelled"].includes(job.status) && may("kiosk");
    const save = () => download(`jobs/${id}/original`, job.file?.split("/").pop() ?? id);
    fill(
      root,
      h(
        "div.row.apart",
        h("h1", job.file ?? "Job"),
        h(
          "div.row",
          mayRetry && retryButton(job, "button.primary"),
          may() && h("button", { onclick: action(save) }, "Download the original"),
        ),
      ),
      h(
        "section.card.beside-photo",
        picture,
        h("div.stack", outcome(job), details(job), mayAnswer && answerForm(job, brands, show)),
      ),
      job.steps.length > 0 && steps(job),
    );
  }

  show(first);
  const job = await finished(first, signal);
  picture = photo(job, signal);
  show(job);
}

export function retryButton(job, selector) {
  const retry = async () => {
    const again = await api("POST", `jobs/${job.id}/retry`);
    location.hash = `#/jobs/${again.id}`;
  };
  return h(selector, { onclick: action(retry) }, "Retry");
}

function details(job) {
  const { label, kiosk, reference, batch, model } = job;
  const earlier = (id) => id && h("a", { href: `#/jobs/${id}` }, h("code", id));
  return facts({
    "Final brand": job.final_brand && h("strong", job.final_brand),
    Answer: label && `${label.brand ?? "retake"}, by ${label.reviewer}, ${moment(label.at)}`,
    Error: job.error && h("code", job.error.code),
    Kiosk: kiosk && jobsLink({ kiosk }, kiosk),
    Reference: reference && jobsLink({ reference }, reference),
    Batch: batch && jobsLink({ batch }, h("code", batch)),
    "Retry of": earlier(job.retry_of),
    "Rerun of": earlier(job.rerun_of),
    Received: `${moment(job.created_at)}, ${job.lane}`,
    Model: jobsLink({ model }, h("code", model)),
    Audit: job.is_audit && "In the sample, and never trained on",
    Id: h("code", job.id),
  });
}

function answerForm(job, brands, show) {
  const path = `jobs/${job.id}/label`;
  const choice = select("brand", [...brands.toSorted(), RETAKE], null, "choose");
  choice.required = true;
  const chosen = () => (choice.value === RETAKE ? null : choice.value);
  const save = async () => show(await api("PUT", path, { json: { brand: chosen() } }));
  const withdraw = async () => show(await api("DELETE", path));
  return h(
    "form.fields",
    { onsubmit: action(save) },
    h("label", "Your answer", choice),
    h("button", "Save"),
    job.label && h("button", { type: "button", onclick: action(withdraw) }, "Withdraw"),
  );
}

function steps(job) {
  const total = (new Date(job.finished_at) - new Date(job.created_at)) / 1000;
  const columns = [
    ["Stage", (step) => step.stage],
    ["In the queue", (step) => duration(step.waited), "number"],
    ["With a worker", (step) => duration(step.worked), "number"],
  ];
  return card(`Time in each stage: ${duration(total)} in all`, table(columns, job.steps));
}
