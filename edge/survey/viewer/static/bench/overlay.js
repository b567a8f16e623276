// What is drawn over a picture. Cracks are outlined, so that the crack itself stays in view.

import { COLOURS, tone, widest } from "../format.js";
import { pathsOf, toStage } from "./geometry.js";

const MOST_LABELS = 30;
const WIDTH_STEP = 1.5;
const INK = "#11151b";

export function paintOverlay(context, stage, sheet, selectedId) {
  const cracks = sheet.cracks.filter((crack) => pathsOf(crack).length);
  const selected = cracks.filter((crack) => crack.id === selectedId);
  const others = cracks.filter((crack) => crack.id !== selectedId);
  const { zoom } = stage.view;
  const band = (crack, colour, extra_px) => {
    for (const [width_px, paths] of stretchesOf(crack)) {
      stroke(context, stage, paths, colour, width_px * zoom + Math.min(6 + 6 * zoom, 20) + extra_px);
    }
  };
  for (const crack of others) band(crack, colourOf(crack), 3);
  for (const crack of selected) band(crack, "#fff", 8);
  for (const crack of selected) band(crack, colourOf(crack), 4.5);
  const warm = sheet.thermal?.findings.flatMap((finding) => finding.paths_px) ?? [];
  stroke(context, stage, warm, COLOURS.thermal, 19);
  context.globalCompositeOperation = "destination-out";
  for (const crack of cracks) band(crack, INK, 0);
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
  for (const [strokeStyle, lineWidth] of [
    [INK, 4],
    ["#fff", 2],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.stroke();
  }
}

/** A crack's paths by how wide they are, in a few steps: far fewer strokes than one for each segment. */
function stretchesOf(crack) {
  if (crack.stretches) return crack.stretches;
  crack.stretches = new Map();
  for (const { paths_px, widths_px } of crack.here) {
    paths_px.forEach((path, index) => {
      let last;
      for (let end = 1; end < path.length; end++) {
        const own_px = Math.max(widths_px[index]?.[end] ?? 0, widths_px[index]?.[end - 1] ?? 0, 4);
        const width_px = WIDTH_STEP ** Math.ceil(Math.log(own_px) / Math.log(WIDTH_STEP));
        if (!crack.stretches.has(width_px)) crack.stretches.set(width_px, []);
        const paths = crack.stretches.get(width_px);
        if (width_px !== last) paths.push([path[end - 1]]);
        paths.at(-1).push(path[end]);
        last = width_px;
      }
    });
  }
  return crack.stretches;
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
  stroke(
    context,
    stage,
    outlines.map((outline) => [...outline, outline[0]]),
    `${colour}b0`,
    1,
  );
  context.fillStyle = `${colour}38`;
  context.fill();
}

function paintTiles(context, stage, { size, rows }) {
  const squares = (wanted) =>
    rows.flatMap((marks, row) =>
      [...marks].flatMap((mark, column) => {
        if (mark !== wanted) return [];
        const [left, top] = [column * size - 0.5, row * size - 0.5];
        const [right, bottom] = [left, top].map((edge, axis) =>
          Math.min(edge + size, stage.size[axis] - 0.5),
        );
        return [
          [
            [left, top],
            [right, top],
            [right, bottom],
            [left, bottom],
          ],
        ];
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
  const [width, clear_px] = [
    context.measureText(text).width + 12,
    12 + (sighting.max_width_px * stage.view.zoom) / 2,
  ];
  const [left, top] = [Math.min(x + clear_px + 6, stage.width - width), Math.max(y - clear_px - 22, 0)];
  if (taken.some((box) => left < box.right && left + width > box.left && Math.abs(top - box.top) < 20))
    return;
  taken.push({ left, right: left + width, top });
  if (isSelected) ring(context, stage, at, clear_px + 2);
  context.fillStyle = isSelected ? "#fff" : `${INK}c8`;
  context.beginPath();
  context.roundRect(left, top, width, 20, 4);
  context.fill();
  context.fillStyle = isSelected ? INK : "#fff";
  context.fillText(text, left + 6, top + 14);
}
