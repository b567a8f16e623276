// The survey's cracks, worst first, to be gone through one by one.

import { get } from "../api.js";
import { Bench } from "../bench/bench.js";
import { el, empty, refill, toast } from "../dom.js";
import * as format from "../format.js";
import { List, twoLines } from "../list.js";
import { currentRoute, remember } from "../route.js";
import { elementChoices, filters } from "./filters.js";

const FILTERS = ["review", "element", "severity", "min_width_mm", "text"];
const ORDERS = [
  [undefined, "Worst first"],
  ["longest", "Longest first"],
  ["doubtful", "Least certain first"],
  ["logged", "In survey order"],
];
const REVIEWS = [
  [undefined, "All but rejected"],
  ["unreviewed", "Unreviewed"],
  ["confirmed", "Confirmed"],
  ["drawn", "Drawn"],
  ["rejected", "Rejected"],
];

function render(crack) {
  const where = format.where(crack);
  const title = el(`span.${crack.review}`, crack.number);
  const state = [
    crack.note && el("span", { title: crack.note }, "✎"),
    format.reviewBadge(crack) ?? format.length(crack),
  ];
  return twoLines([title, format.severityBadge(crack.severity)], format.widest(crack), where, state);
}

function nothing() {
  if (FILTERS.some((name) => name in currentRoute()))
    return empty("No crack matches", "Loosen the filters to see more.");
  return empty("No cracks stand in this survey", "See Retake for anything that could not be judged.");
}

export function cracksPage({ survey, crack, frame }) {
  const list = new List({
    load: (limit) => get("cracks", { ...currentRoute(), limit }),
    key: ({ id }) => id,
    onSelect: (row) => {
      remember({ crack: row?.id, frame: row?.frame_id });
      bench.show(row && { frame: row.frame_id, crack: row });
    },
    render,
    nothing,
  });
  const bench = new Bench(survey, {
    advance: () => {
      if (list.selected?.id === bench.crack.id) list.move(1) || toast("That was the last in the list.");
      else if (list.selected) list.select(list.selected);
    },
    onChange: (id, changes) => list.update(id, changes),
    onPick: ({ id, frame_id }) => {
      remember({ crack: id, frame: frame_id });
      if (list.find(id)) list.mark(list.find(id));
    },
    relist: () => list.refresh(),
  });
  const { choice, typed } = filters(() => list.open());
  const search = typed("text", {
    type: "search",
    placeholder: "Search",
    title: "A number, a file or a note",
  });
  const fromSummary = el(".contents");
  const controls = el(
    ".filters",
    search,
    typed("min_width_mm", { type: "number", min: 0, step: 0.05, placeholder: "From width, mm" }),
    choice("order", "Order", ORDERS),
    choice("review", "Review", REVIEWS),
    fromSummary,
  );

  return {
    nodes: [el(".side", controls, list.node), bench.nodes],
    keys: () => ({ ...list.keys, "/": () => search.focus(), ...bench.keys }),
    idle: () => bench.idle,
    open: () => list.open(crack, crack && frame && { id: crack, frame_id: frame }),
    update: ({ listed }) => Promise.all([listed && list.refresh(), bench.refresh()]),
    onSummary(summary) {
      const severities = [
        [undefined, "Any severity"],
        ...format.gradesOf(summary.cracks).map((grade) => [grade ?? "", grade ?? "Ungraded"]),
      ];
      const elements = elementChoices(summary);
      refill(fromSummary, [elements, severities], () => [
        choice("element", "Element", elements),
        choice("severity", "Severity", severities),
      ]);
    },
  };
}
