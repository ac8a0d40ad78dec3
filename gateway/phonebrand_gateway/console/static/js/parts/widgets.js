// Cards, tables, bars and fields.

import { h } from "../dom.js";

export function card(title, ...children) {
  return h("section.card", h("h2", title), children);
}

export function badge(state) {
  return h("span.badge", { class: state }, state);
}

/** Each column is `[heading, cell of an item, classes]`. */
export function table(columns, items) {
  const headings = columns.map(([heading, , classes]) => h("th", { class: classes }, heading));
  const row = (item) =>
    h("tr", columns.map(([, cell, classes]) => h("td", { class: classes }, cell(item))));
  return h("table", h("thead", h("tr", headings)), h("tbody", items.map(row)));
}

/** Leaves out those without a value. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return h("dl.facts", given.map(([name, value]) => [h("dt", name), h("dd", value)]));
}

export function bar(share) {
  const filling = h("div");
  filling.style.width = `${100 * share}%`;
  return h("div.bar", filling);
}

/** Each row is `[name, share, figure]`. */
export function bars(rows) {
  const row = ([name, share, figure]) => [h("span", name), bar(share), h("span.number", figure)];
  return h("div.bars", rows.map(row));
}

export function select(name, values, chosen, blank = "any") {
  const option = (value) => h("option", { value, selected: value === chosen }, value);
  return h("select", { name }, h("option", { value: "" }, blank), values.map(option));
}

/** A button that opens the browser's file dialogue. */
export function picker(title, attributes, take) {
  const onchange = () => {
    const files = [...input.files];
    input.value = ""; // or the same file could not be picked again
    take(files);
  };
  const input = h("input", { type: "file", hidden: true, multiple: true, onchange, ...attributes });
  return [h("button", { type: "button", onclick: () => input.click() }, title), input];
}

/** The filter for the jobs that ended that way. */
export function ending(name) {
  return ["failed", "cancelled"].includes(name) ? { status: name } : { decision: name };
}

export function jobsLink(filters, ...children) {
  return h("a", { href: `#/jobs?${new URLSearchParams(filters)}` }, children);
}
