// Every survey in the log, and how far its review has come.

import { get } from "../api.js";
import { el, empty, fill } from "../dom.js";
import * as format from "../format.js";
import { go, link } from "../route.js";

export function reviewProgress({ cracks }) {
  const all = format.total(cracks, "cracks");
  const done =
    all -
    format.total(
      cracks.filter(({ review }) => review === "unreviewed"),
      "cracks",
    );
  return (
    all > 0 && [
      el("progress", { max: all, value: done }),
      `${format.count(done)} of ${format.count(all)} reviewed`,
    ]
  );
}

function row(summary) {
  const { survey, frames, cracks } = summary;
  const standing = cracks.filter(({ review, doubtful }) => review !== "rejected" && !doubtful);
  const grades = [...new Set(standing.map(({ severity }) => severity).filter(Boolean))];
  grades.sort((a, b) => format.levels.get(b) - format.levels.get(a));
  const graded = (grade) =>
    format.count(
      format.total(
        standing.filter(({ severity }) => severity === grade),
        "cracks",
      ),
    );
  const withVerdict = (wanted) =>
    format.total(
      frames.filter(({ verdict }) => verdict === wanted),
      "frames",
    );
  const widest_mm = Math.max(...standing.map(({ max_width_mm }) => max_width_mm ?? 0), 0);
  const remark = (number, what) => number > 0 && `${format.count(number)} ${what}`;
  const remarks = [
    summary.stale ? "changed since merged" : summary.merged && "merged",
    remark(format.total(frames, "unscaled"), "without a scale"),
    remark(format.total(frames, "simulated"), "simulated"),
    remark(
      format.total(
        cracks.filter(({ review, doubtful }) => review !== "rejected" && doubtful),
        "cracks",
      ),
      "doubtful",
    ),
  ];
  const route = { page: "cracks", survey };
  return el(
    "tr",
    { onclick: () => go(route) },
    el("td", el("a", { href: link(route) }, survey), el("small", remarks.filter(Boolean).join(" · "))),
    el(
      "td",
      format.moment(
        frames
          .map(({ logged_at }) => logged_at)
          .sort()
          .at(-1),
      ),
    ),
    [
      format.total(frames, "frames"),
      ...["cracked", "incomplete"].map(withVerdict),
      format.total(standing, "cracks"),
    ].map((number) => el("td.number", format.count(number))),
    el("td.number", widest_mm ? `${widest_mm.toFixed(2)} mm` : "–"),
    el(
      "td",
      el(
        ".chips",
        grades.map((grade) => el(`span.badge.${format.tone(grade)}`, `${graded(grade)} ${grade}`)),
      ),
    ),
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
