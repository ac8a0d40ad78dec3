// What the model, and then a reviewer, made of a photo.

import { h } from "../dom.js";
import { percent, words } from "../format.js";
import { badge, bars } from "./widgets.js";

const REASONS = {
  low_confidence: "The model is unsure.",
  lettering_disagrees: "The lettering and the picture disagree.",
  several_brands: "The lettering names several brands.",
  several_phones: "There is more than one phone in the photo.",
  unclear_view: "This may not be a phone's back.",
  screen_side: "This is the screen. Turn the phone over.",
  no_phone: "There is no phone in the photo.",
  too_dark: "The photo is too dark.",
  too_blurred: "The photo is too blurred.",
};

export function stateBadge(job) {
  return badge(job.verdict?.decision ?? job.status);
}

export function reason({ hold, verdict }) {
  if (hold) return `The model would accept it, but there is a hold on ${hold}.`;
  return verdict.reason && (REASONS[verdict.reason] ?? words(verdict.reason));
}

export function readings({ text }) {
  const reading = ({ text, brand }) => h("span.reading", { class: brand && "names-brand" }, text);
  if (!text?.length) return h("p.faint", text ? "No lettering" : "Lettering was not read");
  return h("p.row", h("span.faint", "Lettering"), text.map(reading));
}

export function outcome(job) {
  const { verdict, error } = job;
  if (!verdict) return [h("p", stateBadge(job)), error && h("p.fault", error.message)];
  const candidate = ({ brand, probability }) => [brand, probability, percent(probability)];
  return [
    h("p.row.apart", h("span.brand", verdict.brand ?? "No brand"), stateBadge(job)),
    reason(job) && h("p", reason(job)),
    bars(verdict.candidates.map(candidate)),
    readings(verdict),
  ];
}
