// The buttons above the picture, and the panel beside it: the selected crack, and the frame or surface that it is in.

import { button, el, facts } from "../dom.js";
import * as format from "../format.js";
import { link } from "../route.js";
import { widthProfile } from "./profile.js";

const plusMinus = (mm) => (mm === null ? "" : ` ± ${mm.toFixed(2)}`);

export function toolbar(keys) {
  const views = { Fit: "f", Crack: "z", Widest: "w", "100%": "0" };
  const buttons = Object.entries(views).map(([label, key]) => button(label, key.toUpperCase(), keys[key]));
  return el(".toolbar", button("Overlay", "O", keys.o, ".overlay.pressed"), el(".group", buttons));
}

export function crackPanel(bench, crack) {
  const { keys, sheet } = bench;
  const spans = crack.severity_from && `could be ${crack.severity_from} to ${crack.severity_to}`;
  const pressed = (...reviews) => (reviews.includes(crack.review) ? ".pressed" : "");
  const sighting = crack.here.find(({ id }) => id === crack.sighting_id) ?? crack.here[0];
  const profile = { onPoint: (point) => bench.pointAt(point), onPick: (point) => bench.lookAt(point) };
  const caption = sheet.frame && crack.views.length > 1 ? "Width in this view" : "Width along the crack";
  const view = ({ frame_id, frame_number }) =>
    button(
      `F${frame_number}`,
      null,
      () => bench.show({ frame: frame_id, crack }),
      frame_id === sheet.frame ? ".chip.pressed" : ".chip",
    );
  const mosaic = link({ page: "mosaic", survey: bench.survey, surface: crack.surface_id, crack: crack.id });
  return el(
    "section.crack",
    el("h2", crack.number, format.severityBadge(crack.severity), format.reviewBadge(crack)),
    el(
      ".headline",
      format.widest(crack),
      el("small", `${plusMinus(crack.max_width_uncertainty_mm)} at its widest`),
    ),
    el(
      ".buttons",
      button("Confirm", "C", keys.c, `.confirm${pressed("confirmed", "drawn")}`),
      button("Reject", "X", keys.x, `.reject${pressed("rejected")}`),
      button("Note", "N", keys.n),
    ),
    crack.note && el("p.note", crack.note),
    facts([
      ["Typical width", crack.width_text],
      ["Length", format.length(crack)],
      ["Severity", spans],
      ["Pattern", crack.pattern && `${crack.pattern}, ${crack.orientation_deg}°`],
      ["Filling", Boolean(crack.light_filled) && "lighter than the surface"],
      ["Confidence", !sighting?.drawn && format.percent(crack.confidence)],
      [
        "Seen in",
        crack.views.length > 1 &&
          el(".chips", crack.views.map(view), sheet.frame && el("a", { href: mosaic }, "mosaic")),
      ],
    ]),
    sighting && widthProfile(sighting, caption, profile),
  );
}

export function framePanel(bench) {
  const { sheet, keys } = bench;
  return el(
    "section.frame",
    el(
      "h2",
      `Frame F${sheet.number}`,
      format.verdictBadge(sheet.verdict),
      sheet.simulated && el("span.badge", "simulated"),
    ),
    el("p.source", sheet.source),
    sheet.advice.length > 0 && el("h3", "Not judged, shaded yellow"),
    sheet.advice.map((advice) => el("p.advice", advice)),
    facts([
      [
        "Judged",
        `${format.percent(sheet.coverage)} of ${sheet.picture_width_px} × ${sheet.picture_height_px} px`,
      ],
      ["Scale", format.scale(sheet) ?? "none, so sizes are in pixels"],
      ["Finest visible", sheet.finest_crack_mm && `${sheet.finest_crack_mm.toFixed(2)} mm`],
      ["Taken", format.moment(sheet.captured_at)],
      ["Camera at", format.place(sheet.position ?? {})],
      ["Thermal", sheet.thermal_text],
      ["Flags", sheet.flags.join(", ").replaceAll("_", " ")],
      ["Standard", sheet.mm_per_px && sheet.severity_table],
      ["Model", sheet.model],
    ]),
    el(
      ".buttons",
      button("Draw a crack", "D", keys.d),
      button("Set scale", "S", keys.s),
      sheet.ruler && button("Remove scale", null, () => bench.reviewer.scale(sheet, null)),
    ),
  );
}

export function surfacePanel({ sheet }) {
  return el(
    "section.frame",
    el("h2", `Surface ${sheet.number}`),
    facts([
      ["Frames", format.count(sheet.frame_count)],
      ["Area", sheet.area_m2 && `${sheet.area_m2.toFixed(2)} m²`],
      ["Judged", format.percent(sheet.coverage)],
      ["Holes", format.count(sheet.holes.length)],
      ["Scale", format.scale(sheet) ?? "none"],
      ["Merged", format.moment(sheet.merged_at)],
    ]),
    sheet.cracks_left_out > 0 &&
      el("p.advice", `The ${format.count(sheet.cracks_left_out)} finest cracks are not drawn here.`),
  );
}

export function cracksPanel(bench) {
  const { cracks } = bench.sheet;
  const row = (crack) =>
    el(
      `.brief.${crack.review}`,
      { onclick: () => bench.pick(crack), ariaCurrent: crack.id === bench.crack?.id },
      el("b", crack.number),
      el("span", format.widest(crack)),
      el("span", format.length(crack)),
      el("span", format.reviewBadge(crack) ?? format.severityBadge(crack.severity)),
    );
  return el(
    "section",
    el("h3", `${format.counted(cracks.length, "crack")} in this picture`),
    cracks.slice(0, 200).map(row),
  );
}
