// Every survey in the log, and how far its review has come.

import { get } from "../api.js";
import { el, empty, fill } from "../dom.js";
import * as format from "../format.js";
import { go, link } from "../route.js";

/** The total of a column of the summary, over the rows that pass `test`. */
function total(rows, key, test = () => true) {
  return rows.filter(test).reduce((sum, row) => sum + row[key], 0);
}

export function reviewProgress({ cracks }) {
  const all = total(cracks, "cracks");
  const done = total(cracks, "cracks", ({ review }) => review !== "unreviewed");
  return (
    all > 0 && [
      el("progress", { max: all, value: done }),
      `${format.count(done)} of ${format.count(all)} reviewed`,
    ]
  );
}

function remarks({ frames, cracks, stale, merged }) {
  const doubts = total(cracks, "cracks", ({ review, doubtful }) => review !== "rejected" && doubtful);
  const remark = (number, what) => number > 0 && `${format.count(number)} ${what}`;
  const all = [
    stale ? "changed since merged" : merged && "merged",
    remark(total(frames, "unscaled"), "without a scale"),
    remark(total(frames, "simulated"), "simulated"),
    remark(doubts, "doubtful"),
  ];
  return all.filter(Boolean).join(" · ");
}

function row(summary) {
  const { survey, frames, cracks } = summary;
  const standing = cracks.filter(({ review, doubtful }) => review !== "rejected" && !doubtful);
  const badge = (grade) => {
    const number = total(standing, "cracks", ({ severity }) => severity === grade);
    return el(`span.badge.${format.tone(grade)}`, `${format.count(number)} ${grade}`);
  };
  const judged = (wanted) => total(frames, "frames", ({ verdict }) => verdict === wanted);
  const counts = [total(frames, "frames"), judged("cracked"), judged("incomplete"), total(standing, "cracks")];
  const widest_mm = Math.max(...standing.map(({ max_width_mm }) => max_width_mm ?? 0), 0);
  const times = frames.map(({ logged_at }) => logged_at).sort();
  const route = { page: "cracks", survey };
  return el(
    "tr",
    { onclick: () => go(route) },
    el("td", el("a", { href: link(route) }, survey), el("small", remarks(summary))),
    el("td", format.moment(times.at(-1))),
    counts.map((number) => el("td.number", format.count(number))),
    el("td.number", widest_mm ? `${widest_mm.toFixed(2)} mm` : "–"),
    el("td", el(".chips", format.gradesOf(standing).filter(Boolean).map(badge))),
    el("td", el(".progress", reviewProgress(summary))),
  );
}

export function surveysPage(_, log) {
  const body = el(".surveys");
  const figures = ["Frames", "Cracked", "Incomplete", "Cracks", "Widest"].map((name) =>
    el("th.number", name),
  );
  const head = el(
    "tr",
    el("th", "Survey"),
    el("th", "Last logged"),
    figures,
    el("th", "Severity"),
    el("th", "Review"),
  );
  const open = async () => {
    const summaries = await get("surveys");
    const table = el("table", el("thead", head), el("tbody", summaries.toReversed().map(row)));
    const none = empty("This log holds no frames yet", "They will appear here as they are logged.");
    fill(body, el("h1", log.folder), summaries.length ? table : none);
  };
  return { nodes: [body], open, update: open };
}
