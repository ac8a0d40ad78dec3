// A job's blanked preview, with the verdict's text boxes over it.

import { request } from "../api.js";
import { fill, h, svg } from "../dom.js";

export function photo(job, signal, onShown = () => {}) {
  const frame = h("figure.photo");

  async function load() {
    fill(frame, "Loading the photo…");
    try {
      const response = await request("GET", `jobs/${job.id}/preview`, { signal });
      const src = URL.createObjectURL(await response.blob());
      const image = h("img", { src, alt: "The photo" });
      await image.decode().finally(() => URL.revokeObjectURL(src));
      fill(frame, image, boxes(job, response.headers.get("Photo-Region")));
      onShown();
    } catch (error) {
      const mayPass = !error.status || error.status >= 429;
      fill(frame, error.message, mayPass && h("button.quiet", { onclick: load }, "Try again"));
    }
  }

  load();
  return frame;
}

function boxes(job, region) {
  const box = ({ box, brand, text }) =>
    svg("polygon", { points: box.join(" "), class: brand && "names-brand" }, svg("title", text));
  const [left, top, right, bottom] = region.split(",");
  const viewBox = `${left} ${top} ${right - left} ${bottom - top}`;
  return svg("svg", { viewBox, "aria-hidden": "true" }, job.verdict?.text?.map(box));
}
