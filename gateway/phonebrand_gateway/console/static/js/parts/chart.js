// Photos finished in each minute of the last hour.

import { h, svg } from "../dom.js";
import { count } from "../format.js";

export function throughputChart(minutes) {
  const peak = Math.max(...minutes.map(({ live, bulk }) => live + bulk));
  const top = peak || 1;
  const column = ({ start, live, bulk }, x) => {
    const time = new Date(start).toLocaleTimeString([], { timeStyle: "short" });
    return svg(
      "g",
      svg("title", `${time}: ${count(live)} live, ${count(bulk)} bulk`),
      svg("rect.live", { x, width: 0.75, y: top - live, height: live }),
      svg("rect.bulk", { x, width: 0.75, y: top - live - bulk, height: bulk }),
    );
  };
  const frame = {
    viewBox: `0 0 ${minutes.length} ${top}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Photos in each minute",
  };
  return [
    h(
      "p.row.faint",
      h("span.legend", "live"),
      h("span.legend.bulk", "bulk"),
      h("span", `peak ${count(peak)} a minute`),
    ),
    svg("svg.chart", frame, minutes.map(column)),
    h("p.row.apart.faint", h("small", "an hour ago"), h("small", "now")),
  ];
}
