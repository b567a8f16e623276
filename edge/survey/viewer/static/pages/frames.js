// The survey's frames. Newest first, the top one follows a running rig.

import { get } from "../api.js";
import { Bench } from "../bench/bench.js";
import { el, empty, refill } from "../dom.js";
import * as format from "../format.js";
import { List, twoLines } from "../list.js";
import { currentRoute, remember } from "../route.js";
import { elementChoices, filters } from "./filters.js";

const ORDERS = [
  [undefined, "Worst first"],
  ["logged", "In survey order"],
  ["newest", "Newest first"],
];
const VERDICTS = [
  [undefined, "Any verdict"],
  ["cracked", "Cracked"],
  ["incomplete", "Incomplete"],
  ["clear", "Clear"],
];
const SCALES = [
  [undefined, "Any scale"],
  ["true", "Without a scale"],
];

function render(frame) {
  const badge = format.severityBadge(frame.severity) ?? format.verdictBadge(frame.verdict);
  const state = frame.cracks
    ? format.counted(frame.cracks, "crack")
    : `${format.percent(frame.coverage)} judged`;
  return twoLines([`F${frame.frame_number}`, badge], format.widest(frame), format.where(frame), state);
}

export function framesPage({ survey, frame }) {
  const list = new List({
    load: (limit) => get("frames", { ...currentRoute(), limit }),
    key: ({ frame_id }) => frame_id,
    onSelect: (row) => {
      remember({ frame: row?.frame_id });
      bench.show(row && { frame: row.frame_id });
    },
    render,
    nothing: () => empty("No frame matches", "Loosen the filters to see more."),
  });
  const bench = new Bench(survey, {
    onShow: ({ frame }) => {
      if (frame === list.selected?.frame_id) return;
      remember({ frame });
      list.mark(list.find(frame) ?? { frame_id: frame });
    },
    relist: () => list.refresh(),
  });
  const { choice, typed } = filters(() => list.open());
  const search = typed("text", {
    type: "search",
    placeholder: "Search by number or file",
    className: "wide",
  });
  const fromSummary = el(".contents");
  const choices = [
    choice("order", "Order", ORDERS),
    choice("verdict", "Verdict", VERDICTS),
    fromSummary,
    choice("unscaled", "Scale", SCALES),
  ];

  return {
    nodes: [el(".side", el(".filters", search, choices), list.node), bench.nodes],
    keys: () => ({ ...list.keys, "/": () => search.focus(), ...bench.keys }),
    idle: () => bench.idle,
    open: () => list.open(frame, frame && { frame_id: frame }), // it may lie beyond the rows loaded
    async update({ listed }) {
      const following = currentRoute().order === "newest" && list.selected === list.rows[0] && bench.idle;
      await Promise.all([listed && list.refresh(), bench.refresh()]);
      if (following && list.selected !== list.rows[0]) list.select(list.rows[0]);
    },
    onSummary(summary) {
      const elements = elementChoices(summary);
      refill(fromSummary, elements, () => [choice("element", "Element", elements)]);
    },
  };
}
