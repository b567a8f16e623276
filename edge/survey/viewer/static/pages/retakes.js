// What must be photographed again, and why.

import { get } from "../api.js";
import { Bench } from "../bench/bench.js";
import { el, empty, fill } from "../dom.js";
import * as format from "../format.js";
import { List, twoLines } from "../list.js";

function render(retake) {
  const isHole = "surface_id" in retake;
  const title = isHole ? `Hole in surface ${retake.surface_number}` : `F${retake.frame_number}`;
  const size = isHole
    ? retake.area_m2 && `${Number(retake.area_m2.toPrecision(2))} m²`
    : `${format.percent(retake.coverage)} judged`;
  const file = format.where(retake);
  return [
    twoLines(title, size, isHole ? `near ${file}` : file),
    retake.advice.map((advice) => el("p.advice", advice)),
  ];
}

export function retakesPage({ survey }) {
  const heading = el("h2.wide");
  const list = new List({
    load: async (limit) => {
      const { total, rows } = await get("retakes", { survey, limit });
      fill(heading, `${format.counted(total, "place")} to photograph again`);
      return rows;
    },
    key: (row) => (row.surface_id ? `${row.surface_id} ${row.index}` : row.frame_id),
    onSelect: (row) =>
      bench.show(
        row &&
          (row.surface_id ? { surface: row.surface_id, outline: row.outline_px } : { frame: row.frame_id }),
      ),
    render,
    nothing: () =>
      empty(
        "Nothing to retake",
        "The pictures could be judged. Gaps between them show only once the survey is merged.",
      ),
  });
  const bench = new Bench(survey, { relist: () => list.refresh() });

  return {
    nodes: [el(".side", el(".filters", heading), list.node), bench.nodes],
    keys: () => ({ ...list.keys, ...bench.keys }),
    idle: () => bench.idle,
    open: () => list.open(),
    update: ({ listed }) => Promise.all([listed && list.refresh(), bench.refresh()]),
  };
}
