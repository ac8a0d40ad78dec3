import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, moment, percent, words } from "../format.js";
import { stateBadge } from "../parts/verdict.js";
import { select, table } from "../parts/widgets.js";
import { action } from "../tasks.js";
import { retryButton } from "./job.js";

const JOB_ID = /^[0-9a-f]{32}$/;
const STATUSES = ["queued", "running", "done", "failed", "cancelled"];
const DECISIONS = ["accept", "review", "retake"];
const TIMES = ["since", "until"];

export async function jobsPage(root, { query, signal, may }) {
  const { brands } = await api("GET", "brands", { signal });
  const list = h("section.card", { hidden: true });
  fill(root, h("h1", "Jobs"), filters(query, brands), list);

  const asked = Object.fromEntries(query);
  for (const name of TIMES) asked[name] &&= new Date(asked[name]).toISOString();
  const jobs = [];

  async function more(cursor) {
    const page = await api("GET", "jobs", { query: { ...asked, cursor }, signal });
    jobs.push(...page.jobs);
    const next = page.next_cursor;
    if (next && !page.jobs.length) return more(next);
    fill(
      list,
      jobs.length ? table(columns(may), jobs) : h("p.empty", "No recent job matches."),
      next && h("button", { onclick: action(() => more(next)) }, "Older jobs"),
    ).hidden = false;
  }

  await more();
}

function columns(may) {
  const cause = (job) => job.error && h("small.fault.optional", " ", words(job.error.code));
  const retry = (job) => job.error && may("kiosk") && retryButton(job, "button.quiet");
  return [
    ["Photo", (job) => h("a", { href: `#/jobs/${job.id}` }, job.file ?? job.id.slice(0, 12))],
    ["Kiosk", (job) => (job.rerun_of ? h("span.faint", "a rerun") : job.kiosk), "optional"],
    ["Reference", (job) => job.reference, "optional"],
    ["Outcome", (job) => [stateBadge(job), cause(job)], "brief"],
    ["Brand", (job) => retry(job) || brand(job), "brief"],
    ["Sure", ({ verdict }) => verdict?.brand && percent(verdict.confidence), "number optional"],
    ["When", ({ created_at: at }) => h("span", { title: moment(at) }, ago(at)), "number optional"],
  ];
}

function brand({ label, verdict }) {
  return label ? [label.brand ?? "retake", h("small.faint", " reviewed")] : verdict?.brand;
}

function filters(query, brands) {
  const input = (name, type) => h("input", { name, type, value: query.get(name) });
  const choice = (name, values) => select(name, values, query.get(name));
  const rarer = ["kiosk", "model", "batch", ...TIMES];
  return h(
    "form.card",
    { onsubmit: action(search), onchange: searchIfChosen },
    h(
      "div.fields",
      h("label.wide", "Job id or reference", input("reference", "search")),
      h("label", "Status", choice("status", STATUSES)),
      h("label", "Decision", choice("decision", DECISIONS)),
      h("label", "Model's brand", choice("brand", brands.toSorted())),
      h("button.primary", "Search"),
    ),
    h(
      "details",
      { open: rarer.some((name) => query.has(name)) },
      h("summary", "More filters"),
      h(
        "div.fields",
        h("label", "Kiosk", input("kiosk")),
        h("label", "Model", input("model")),
        h("label.wide", "Batch", input("batch")),
        h("label.wide", "From", input("since", "datetime-local")),
        h("label.wide", "Until", input("until", "datetime-local")),
      ),
    ),
  );
}

function searchIfChosen({ target }) {
  if (target.matches("select")) target.form.querySelector("button").click();
}

/** The filters live in the address, so that a search can be shared and gone back to. */
async function search({ target: form }) {
  const given = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  const query = new URLSearchParams(given.filter(([, value]) => value));
  const id = query.get("reference");
  const isJob = JOB_ID.test(id) && (await api("GET", `jobs/${id}`).catch(() => null));
  const address = isJob ? `#/jobs/${id}` : `#/jobs?${query}`;
  if (location.hash === address) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}
