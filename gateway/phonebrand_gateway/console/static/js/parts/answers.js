// A reviewer's choices for one photo. Each button names the keys that press it.

import { h } from "../dom.js";
import { percent } from "../format.js";

const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

export function keyed(selector, keys, shown, onclick, ...children) {
  // A click must not focus it, or the next Enter would press it again instead of answering.
  const onmousedown = (event) => event.preventDefault();
  const attributes = { onclick, onmousedown, "aria-keyshortcuts": keys.join(" ") };
  return h(selector, attributes, shown && h("kbd", shown), children);
}

/** Presses the button within `root` that has the event's key. */
export function pressKeyed(root, event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches(":is(a, button):focus-visible")) return;
  const button = root.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key)}" i]`);
  if (!button) return;
  event.preventDefault();
  button.click();
}

/** `choose` gets a brand, or null for a retake. They are off until the photo can be seen. */
export function answers(verdict, brands, choose) {
  const candidate = ({ brand, probability }, place) =>
    keyed(
      place ? "button" : "button.primary",
      place ? [place + 1] : ["Enter", 1],
      place ? place + 1 : "Enter",
      () => choose(brand),
      brand,
      h("span.number", percent(probability)),
    );
  const any = ([brand, letter]) =>
    keyed("button", letter ? [letter] : [], letter?.toUpperCase(), () => choose(brand), brand);
  return h(
    "fieldset.answers.stack",
    { disabled: true },
    h("div.choices", verdict.candidates.map(candidate)),
    h("div.brands", [...lettersOf(brands)].map(any)),
    h("div.choices", keyed("button", [0], "0", () => choose(null), "No brand: ask for a retake")),
  );
}

/** A brand gets its initial if that is free, then another of its letters, then any. */
function lettersOf(brands) {
  const letters = new Map(brands.toSorted().map((brand) => [brand, null]));
  const free = new Set(LETTERS);
  for (const wishes of [(brand) => [brand[0]], (brand) => [...brand], () => LETTERS]) {
    for (const brand of brands.filter((brand) => !letters.get(brand))) {
      letters.set(brand, wishes(brand).find((letter) => free.delete(letter)));
    }
  }
  return letters;
}
