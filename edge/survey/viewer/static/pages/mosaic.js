// Each surface that the merge joined, with its cracks and its holes.

import { get, post } from "../api.js";
import { Bench } from "../bench/bench.js";
import { button, el, empty } from "../dom.js";
import * as format from "../format.js";
import { List, twoLines } from "../list.js";
import { remember } from "../route.js";

function render(surface) {
  const area = surface.area_m2 && `${surface.area_m2.toFixed(2)} m²`;
  if (surface.frame_count === 1) {
    const why = el("span", { title: surface.apart_because ?? "" }, surface.apart_because);
    return twoLines(format.fileName(surface.source), area, why, "alone");
  }
  const holes = surface.holes > 0 && el("span.badge.incomplete", format.counted(surface.holes, "hole"));
  return twoLines(`Surface ${surface.number}`, area, format.counted(surface.frame_count, "frame"), holes);
}

export function mosaicPage({ survey, surface, crack }) {
  const list = new List({
    load: (limit) => get("surfaces", { survey, limit }),
    key: ({ id }) => id,
    onSelect: (row) => {
      remember({ surface: row?.id });
      const picture = row && (row.frame_count > 1 ? { surface: row.id } : { frame: row.frame_id });
      bench.show(row && { ...picture, crack: { id: crack } });
    },
    render,
    nothing: () =>
      empty(
        "Not merged",
        "Until it is, a crack that shows in several pictures is listed once for each of them.",
      ),
  });
  const bench = new Bench(survey, { relist: () => list.refresh() });
  const merge = button("Merge overlapping frames", null, () => post("merge", { survey }), ".wide");

  return {
    nodes: [el(".side", el(".filters", merge), list.node), bench.nodes],
    keys: () => ({ ...list.keys, ...bench.keys }),
    idle: () => bench.idle,
    open: () => list.open(surface),
    update: ({ listed }) => Promise.all([listed && list.refresh(), bench.refresh()]),
  };
}
