// What is drawn over a picture. Cracks are outlined, so that the crack itself stays in view.

import { COLOURS, tone, widest } from "../format.js";
import { pathsOf, toStage } from "./geometry.js";

const MOST_LABELS = 30;
const INK = "#11151b";

export function paintOverlay(context, stage, sheet, selectedId) {
  const cracks = sheet.cracks.filter((crack) => pathsOf(crack).length);
  const selected = cracks.filter((crack) => crack.id === selectedId);
  const others = cracks.filter((crack) => crack.id !== selectedId);
  const band = (crack) => (crack.here[0].max_width_px ?? 3) * stage.view.zoom + Math.min(5 + 4 * stage.view.zoom, 16);
  for (const crack of others) stroke(context, stage, pathsOf(crack), colourOf(crack), band(crack) + 2.5);
  for (const crack of selected) {
    stroke(context, stage, pathsOf(crack), "#fff", band(crack) + 8);
    stroke(context, stage, pathsOf(crack), colourOf(crack), band(crack) + 4.5);
  }
  const warm = sheet.thermal?.findings.flatMap((finding) => finding.paths_px) ?? [];
  stroke(context, stage, warm, COLOURS.thermal, 19);
  context.globalCompositeOperation = "destination-out";
  for (const crack of cracks) stroke(context, stage, pathsOf(crack), INK, band(crack));
  stroke(context, stage, warm, INK, 16);

  context.globalCompositeOperation = "destination-over";
  if (sheet.tiles) paintTiles(context, stage, sheet.tiles);
  for (const hole of sheet.holes ?? []) shade(context, stage, [hole.outline_px], COLOURS.unjudged);
  context.globalCompositeOperation = "source-over";

  const taken = [];
  for (const crack of [...selected, ...others]) {
    if (taken.length < MOST_LABELS) label(context, stage, crack, crack.id === selectedId, taken);
  }
}

export function stroke(context, stage, paths, colour, width_px) {
  trace(context, stage, paths);
  Object.assign(context, { strokeStyle: colour, lineWidth: width_px });
  context.stroke();
}

export function ring(context, stage, point, radius_px) {
  context.beginPath();
  context.arc(...stage.toScreen(toStage(point)), radius_px, 0, 2 * Math.PI);
  for (const [strokeStyle, lineWidth] of [[INK, 4], ["#fff", 2]]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.stroke();
  }
}

function colourOf(crack) {
  return COLOURS[crack.review === "rejected" ? "rejected" : tone(crack.severity)];
}

function trace(context, stage, paths) {
  context.beginPath();
  for (const path of paths) {
    path.forEach((point, index) => context[index ? "lineTo" : "moveTo"](...stage.toScreen(toStage(point))));
  }
}

function shade(context, stage, outlines, colour) {
  stroke(context, stage, outlines.map((outline) => [...outline, outline[0]]), `${colour}b0`, 1);
  context.fillStyle = `${colour}38`;
  context.fill();
}

function paintTiles(context, stage, { size, rows }) {
  const squares = (wanted) =>
    rows.flatMap((marks, row) =>
      [...marks].flatMap((mark, column) => {
        if (mark !== wanted) return [];
        const [left, top] = [column * size - 0.5, row * size - 0.5];
        const [right, bottom] = [left, top].map((edge, axis) => Math.min(edge + size, stage.size[axis] - 0.5));
        return [[[left, top], [right, top], [right, bottom], [left, bottom]]];
      }),
    );
  shade(context, stage, squares("?"), COLOURS.unjudged);
  shade(context, stage, squares("-"), INK);
}

/** Beside its widest point, unless another label is already there. */
function label(context, stage, crack, isSelected, taken) {
  const [sighting] = crack.here;
  const at = sighting.max_width_at_px ?? sighting.paths_px[0][0];
  const [x, y] = stage.toScreen(toStage(at));
  if (x < 0 || y < 0 || x > stage.width || y > stage.height) return;
  const mark = { confirmed: "✓ ", drawn: "✓ ", rejected: "✕ " }[crack.review] ?? "";
  const text = `${mark}${crack.number}${isSelected ? `  ${widest(crack)}` : ""}`;
  const [width, clear_px] = [context.measureText(text).width + 12, 12 + (sighting.max_width_px * stage.view.zoom) / 2];
  const [left, top] = [Math.min(x + clear_px + 6, stage.width - width), Math.max(y - clear_px - 22, 0)];
  if (taken.some((box) => left < box.right && left + width > box.left && Math.abs(top - box.top) < 20)) return;
  taken.push({ left, right: left + width, top });
  if (isSelected) ring(context, stage, at, clear_px + 2);
  context.fillStyle = isSelected ? "#fff" : `${INK}c8`;
  context.beginPath();
  context.roundRect(left, top, width, 20, 4);
  context.fill();
  context.fillStyle = isSelected ? INK : colourOf(crack);
  context.fillText(text, left + 6, top + 14);
}
