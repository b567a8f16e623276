// The chart of width along a crack. Its branches follow one another, longest first.

import { el } from "../dom.js";
import { distance, roundDown } from "../format.js";
import { apart } from "./geometry.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [288, 128, 32, 8, 20];
const HEADROOM = 1.1;

/** `onPoint` is given the place in the picture under the pointer, or null; `onPick` a clicked one. */
export function widthProfile(sighting, caption, { onPoint, onPick }) {
  const inMm = sighting.max_width_mm !== null && sighting.max_width_px > 0;
  const unit = inMm ? "mm" : "px";
  const branches = samplesOf(sighting, inMm ? sighting.max_width_mm / sighting.max_width_px : 1);
  const samples = branches.flat();
  if (samples.length < 2) return null;

  // Stubs at pits and junctions can read far wider than the crack, and run off the top.
  const most = HEADROOM * (sighting.max_width_mm ?? sighting.max_width_px) || 1;
  const step = roundDown(most / 2);
  const ceiling = (Math.floor(most / step) + 1) * step;
  const x = ({ along }) => LEFT + (along / (samples.at(-1).along || 1)) * (WIDTH - LEFT);
  const y = (width) => TOP + (1 - Math.min(width / ceiling, 1)) * (HEIGHT - TOP - BOTTOM);
  const position = (along) =>
    inMm ? distance((along * sighting.length_mm) / sighting.length_px) : `${along.toFixed(0)} px`;

  const chart = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    class: "profile",
    role: "img",
    "aria-label": caption,
  });
  for (let width = 0; width < ceiling + step / 2; width += step) {
    chart.append(svg("path", { d: `M${LEFT} ${y(width)}H${WIDTH}`, class: "grid" }));
    chart.append(
      svg("text", { x: LEFT - 5, y: y(width) + 3, "text-anchor": "end" }, Number(width.toPrecision(3))),
    );
  }
  for (const branch of branches) {
    const line = branch.map((sample) => `${x(sample)} ${y(sample.width)}`).join("L");
    chart.append(svg("path", { d: `M${x(branch[0])} ${y(0)}L${line}V${y(0)}`, class: "area" }));
    chart.append(svg("path", { d: `M${line}`, class: "line" }));
  }
  const dot = svg("circle", { r: 0 });
  chart.append(dot, svg("text", { x: LEFT, y: HEIGHT - 5 }, 0));
  chart.append(svg("text", { x: WIDTH, y: HEIGHT - 5, "text-anchor": "end" }, position(sighting.length_px)));

  const reading = el("span", unit);
  const nearest = (event) => {
    const wanted = (event.offsetX / chart.clientWidth) * WIDTH;
    return samples.reduce((best, sample) =>
      Math.abs(x(sample) - wanted) < Math.abs(x(best) - wanted) ? sample : best,
    );
  };
  chart.onpointermove = (event) => {
    const sample = nearest(event);
    set(dot, { cx: x(sample), cy: y(sample.width), r: 3.5 });
    reading.textContent = `${sample.width.toFixed(inMm ? 2 : 1)} ${unit} at ${position(sample.along)}`;
    onPoint(sample.point);
  };
  chart.onpointerleave = () => {
    set(dot, { r: 0 });
    reading.textContent = unit;
    onPoint(null);
  };
  chart.onclick = (event) => onPick(nearest(event).point);
  return el("figure", el("figcaption", caption, reading), chart);
}

function samplesOf({ paths_px, widths_px }, perPixel) {
  const measured = paths_px
    .map((path, index) => [path, widths_px[index] ?? []])
    .filter(([, widths]) => widths.length);
  let along = 0;
  return measured
    .sort(([a], [b]) => b.length - a.length)
    .map(([path, widths]) =>
      path.map((point, index) => {
        along += index ? apart(point, path[index - 1]) : 0;
        return { along, point, width: widths[index] * perPixel };
      }),
    );
}

function svg(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  node.textContent = text;
  return set(node, attributes);
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}
