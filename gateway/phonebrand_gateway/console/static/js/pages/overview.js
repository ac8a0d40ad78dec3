import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, count, duration, percent, sum } from "../format.js";
import { throughputChart } from "../parts/chart.js";
import { bars, card, ending, jobsLink, table } from "../parts/widgets.js";
import { poll } from "../tasks.js";

const MOST_ROWS = 8;

export function overviewPage(root, { signal, may }) {
  const link = may("reviewer") ? jobsLink : (_, text) => text;
  let shown;
  poll(3, signal, async () => {
    const fleet = await api("GET", "overview", { signal });
    const state = JSON.stringify(fleet);
    if (state === shown) return; // which keeps the focus, and any selection
    shown = state;
    fill(
      root,
      h("div.row.apart", h("h1", "Overview"), h("p.faint", "Model ", h("code", fleet.model))),
      fleet.holds.map(hold),
      figures(fleet),
      h("div.columns", card("Throughput", throughputChart(fleet.minutes)), stages(fleet)),
      h(
        "div.columns",
        card("Outcomes in the last hour", mix(fleet.outcomes, (name) => link(ending(name), name))),
        card("Brands in the last hour", mix(fleet.brands, (brand) => link({ brand }, brand))),
      ),
      h("div.columns", retaking(fleet.retaking_kiosks, link), silent(fleet.silent_kiosks, link)),
    );
  });
}

function hold({ brand, kiosk, since }) {
  const photos = `${brand ?? "all"} photos${kiosk ? ` from ${kiosk}` : ""}`;
  return h("p.card.hold", `On hold: ${photos} go to review instead of accept (${ago(since)}).`);
}

function figures({ outcomes, latency, to_review: waiting, precision }) {
  const figure = (title, value, note) =>
    h("section.card", h("span.faint", title), h("strong", value), h("small", note));
  const [least, most] = precision.interval.map(percent);
  return h(
    "div.figures",
    figure("Photos", count(sum(Object.values(outcomes))), "in the last hour"),
    latency
      ? figure("Live latency", duration(latency.median), `median; 95% in ${duration(latency.p95)}`)
      : figure("Live latency", "–", "no live photo this hour"),
    figure("To review", count(sum(Object.values(waiting))), `${count(waiting.live)} live`),
    precision.photos
      ? figure(
          "Precision of accept",
          percent(precision.right / precision.photos),
          `${least} to ${most}, from ${count(precision.photos)} audited`,
        )
      : figure("Precision of accept", "–", "none audited yet"),
  );
}

function stages({ workers, queues }) {
  const of = (stage) => queues.filter(({ queue }) => queue === stage);
  const depth = (lane) => (stage) => count(of(stage).find((it) => it.lane === lane)?.depth ?? 0);
  const oldest = (stage) => Math.max(...of(stage).map((queue) => queue.oldest_age_seconds));
  const staff = (stage) => (workers[stage] === 0 ? h("span.badge.failed", "none") : workers[stage]);
  const columns = [
    ["Stage", (stage) => stage],
    ["Workers", staff, "number"],
    ["Live", depth("live"), "number"],
    ["Bulk", depth("bulk"), "number"],
    ["Oldest", (stage) => (oldest(stage) ? duration(oldest(stage)) : "–"), "number"],
  ];
  const busy = queues.filter((queue) => queue.depth).map((queue) => queue.queue);
  const names = new Set([...Object.keys(workers), ...busy]);
  return card("Workers and queues", table(columns, [...names]));
}

function mix(counts, named) {
  const total = sum(Object.values(counts));
  if (!total) return h("p.faint", "None yet.");
  const rows = Object.entries(counts).map(([name, photos]) => [named(name), photos]);
  const rest = rows.length > MOST_ROWS ? rows.splice(MOST_ROWS - 1) : [];
  if (rest.length) rows.push([`${rest.length} more`, sum(rest.map(([, photos]) => photos))]);
  return bars(rows.map(([name, photos]) => [name, photos / total, count(photos)]));
}

function retaking(kiosks, link) {
  return kioskCard("Kiosks with many retakes", kiosks, "None has unusually many.", [
    ["Kiosk", ({ kiosk }) => link({ kiosk, decision: "retake" }, kiosk)],
    ["Retakes", ({ retakes, photos }) => `${retakes} of ${photos}`, "number"],
    ["Elsewhere", (kiosk) => percent(kiosk.usual_share), "number"],
  ]);
}

function silent(kiosks, link) {
  return kioskCard("Silent kiosks", kiosks, "None has gone silent.", [
    ["Kiosk", ({ kiosk }) => link({ kiosk }, kiosk)],
    ["Last photo", ({ last_photo_at: at }) => (at ? ago(at) : "none known"), "number"],
  ]);
}

function kioskCard(title, kiosks, ifNone, columns) {
  if (!kiosks.length) return card(title, h("p.faint", ifNone));
  return card(`${title}: ${count(kiosks.length)}`, h("div.scrolling", table(columns, kiosks)));
}
