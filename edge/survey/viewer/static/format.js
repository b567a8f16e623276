// How figures and states read, wherever they appear.

import { el } from "./dom.js";

/** Each grade's place in its severity table, from 0 for the mildest to 1 for the worst. */
export const levels = new Map();

export const COLOURS = {
  mild: "#22c9a0",
  middle: "#ffb020",
  worst: "#ff4545",
  ungraded: "#d879ff",
  rejected: "#6b7685",
  unjudged: "#ffe14d",
  thermal: "#39d0ff",
};

export function tone(severity) {
  const level = levels.get(severity);
  if (level === undefined) return "ungraded";
  return level === 0 ? "mild" : level === 1 ? "worst" : "middle";
}

/** Each severity that these rows have, worst first. */
export function gradesOf(rows) {
  const level = (grade) => levels.get(grade) ?? -1;
  return [...new Set(rows.map(({ severity }) => severity))].sort((a, b) => level(b) - level(a));
}

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.floor(share * 100 + 1e-9)}%`;
export const fileName = (source) => source.split(/[\\/]/).pop();
export const where = ({ element, source }) => [element, fileName(source)].filter(Boolean).join(" · ");
export const moment = (text) => text?.replace("T", " ").replace(/\.\d+/, "").replace("Z", " UTC");

export function distance(mm) {
  return mm >= 1000 ? `${(mm / 1000).toFixed(2)} m` : `${mm.toFixed(0)} mm`;
}

export function length(crack) {
  return crack.length_mm === null ? `${count(Math.round(crack.length_px))} px` : distance(crack.length_mm);
}

export function widest(crack) {
  if (crack.max_width_mm !== null) return `${crack.max_width_mm.toFixed(2)} mm`;
  if (crack.width_under_mm) return `under ${crack.width_under_mm.toFixed(2)} mm`;
  return crack.max_width_px === null ? "" : `${crack.max_width_px.toFixed(1)} px`;
}

export function scale({ mm_per_px, scale_source }) {
  return mm_per_px && `${Number(mm_per_px.toPrecision(3))} mm/px, ${scale_source}`;
}

export function place({ latitude, longitude, x_m, y_m, chainage_m }) {
  const known = (value) => value !== null && value !== undefined;
  return [
    known(latitude) && `${latitude.toFixed(6)}, ${longitude.toFixed(6)}`,
    known(x_m) && known(y_m) && `x ${x_m.toFixed(2)} m, y ${y_m.toFixed(2)} m`,
    known(chainage_m) && `chainage ${chainage_m.toFixed(2)} m`,
  ]
    .filter(Boolean)
    .join("; ");
}

export const severityBadge = (severity) => severity && el(`span.badge.${tone(severity)}`, severity);
export const verdictBadge = (verdict) => el(`span.badge.${verdict}`, verdict);

export function reviewBadge({ review, doubtful }) {
  if (review !== "unreviewed") return el(`span.badge.${review}`, review);
  return doubtful
    ? el("span.badge.incomplete", { title: "Other sharp views do not show it" }, "doubtful")
    : null;
}

/** The largest of 1, 2, 5, 10, 20 and so on that is no more than `most`. */
export function roundDown(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * [5, 2, 1].find((step) => step * power <= most * 1.0001)).toPrecision(1));
}
