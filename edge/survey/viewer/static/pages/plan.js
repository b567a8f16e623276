// Where the camera was for each frame: on a plan, or along the chainage.

import { get } from "../api.js";
import { button, el, empty, fill } from "../dom.js";
import * as format from "../format.js";
import { go } from "../route.js";
import { Stage } from "../stage.js";

const EXTENT = 1000; // of the plane that the places are laid out on
const MOST_LABELS = 60;
const METRES_PER_DEGREE = 111_200;
const KINDS = {
  clear: ["#6b7685", "clear"],
  incomplete: [format.COLOURS.unjudged, "incomplete"],
  ungraded: [format.COLOURS.ungraded, "cracked, no grade"],
  mild: [format.COLOURS.mild],
  middle: [format.COLOURS.middle],
  worst: [format.COLOURS.worst],
};

// Each gives a frame's place as [right, up], the first in metres.
const LAYOUTS = {
  "GPS, north up": {
    has: ({ latitude }) => latitude !== null,
    place: ({ latitude, longitude }, origin) => [
      (((longitude - origin.longitude + 540) % 360) - 180) *
        Math.cos((origin.latitude * Math.PI) / 180) *
        METRES_PER_DEGREE,
      (latitude - origin.latitude) * METRES_PER_DEGREE,
    ],
  },
  "Robot's x and y": {
    has: ({ x_m, y_m }) => x_m !== null && y_m !== null,
    place: ({ x_m, y_m }) => [x_m, y_m],
  },
  Chainage: {
    has: ({ chainage_m }) => chainage_m !== null,
    place: ({ chainage_m, max_width_mm }) => [chainage_m, max_width_mm ?? 0],
    isChart: true,
  },
};

function layOut(frames, { has, place, isChart }) {
  const placed = frames.filter(has);
  const points = placed.map((frame) => place(frame, placed[0]));
  const end = (axis, most) => points.reduce((value, point) => most(value, point[axis]), points[0][axis]);
  const [left, right, top] = [end(0, Math.min), end(0, Math.max), end(1, Math.max)];
  const height = isChart ? top || 1 : top - end(1, Math.min);
  const perX = Math.max(right - left, isChart ? 0 : height, 1) / EXTENT;
  const perY = isChart ? height / (EXTENT / 2) : perX;
  const margin = EXTENT / 16;
  const toPlane = ([x, y]) => [margin + (x - left) / perX, margin + ((isChart ? height : top) - y) / perY];
  placed.forEach((frame, index) => (frame.point = toPlane(points[index])));
  return {
    placed,
    perX,
    perY,
    toPlane,
    isChart,
    left,
    right,
    height,
    size: [(right - left) / perX + 2 * margin, height / perY + 2 * margin],
  };
}

function paintDot(context, x, y, radius) {
  if (radius < 3) return context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius); // several times quicker
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
}

/** Its squares are as long as the scale bar. */
function paintGrid(context, stage, { perX }) {
  const step_px = (stage.barLength(perX) / perX) * stage.view.zoom;
  const [left, top] = stage.toScreen([0, 0]);
  context.fillStyle = "#252c36";
  for (let x = left % step_px; x < stage.width; x += step_px) context.fillRect(x, 0, 1, stage.height);
  for (let y = top % step_px; y < stage.height; y += step_px) context.fillRect(0, y, stage.width, 1);
}

function paintAxes(context, stage, { toPlane, perX, perY, left, height }) {
  const screen = (x, y) => stage.toScreen(toPlane([x, y]));
  const [across, up] = [
    format.roundDown((180 * perX) / stage.view.zoom),
    format.roundDown((120 * perY) / stage.view.zoom),
  ];
  const first = left - (screen(left, 0)[0] * perX) / stage.view.zoom;
  const rule = (box, text, ...at) => {
    context.fillStyle = "#2c343f";
    context.fillRect(...box);
    context.fillStyle = "#aab2bd";
    context.fillText(text, ...at);
  };
  for (let n = Math.ceil(first / across), x; (x = screen(n * across, 0)[0]) < stage.width; n++) {
    rule([x, 0, 1, stage.height], `${Number((n * across).toPrecision(9))} m`, x + 5, stage.height - 10);
  }
  for (let n = 0; n * up <= height + up; n++) {
    const y = screen(left, n * up)[1];
    rule([0, y, stage.width, 1], `${Number((n * up).toPrecision(6))} mm`, 8, y - 5);
  }
}

export function planPage({ survey }) {
  let [frames, plan, chosen, hovered] = [[], null, null, null];
  const [toolbar, tip, body] = [el(".toolbar"), el(".hint"), el(".viewer.plan")];
  const nearest = ([x, y]) => {
    const away = ({ point }) => Math.hypot(point[0] - x, point[1] - y) * stage.view.zoom;
    // Of frames at one spot, the worst is drawn last, and so is the one meant.
    return plan.placed.reduce(
      (best, frame) => (away(frame) <= (best ? away(best) : 12) ? frame : best),
      null,
    );
  };
  const stage = new Stage({
    paint(context) {
      if (!plan) return;
      (plan.isChart ? paintAxes : paintGrid)(context, stage, plan);
      const radius = plan.placed.length > 2000 ? Math.min(1.5 * Math.max(stage.view.zoom, 1) ** 0.5, 6) : 6;
      for (const frame of hovered ? [...plan.placed, hovered] : plan.placed) {
        const [x, y] = stage.toScreen(frame.point);
        if (x < -9 || y < -9 || x > stage.width + 9 || y > stage.height + 9) continue;
        context.fillStyle = frame === hovered ? "#fff" : KINDS[frame.kind][0];
        paintDot(context, x, y, radius);
        if (plan.placed.length <= MOST_LABELS) context.fillText(`F${frame.frame_number}`, x + 10, y + 4);
      }
      if (!plan.isChart) stage.paintScaleBar(context, plan.perX, "m");
    },
    onHover(point) {
      const frame = nearest(point);
      if (frame === hovered) return;
      hovered = frame;
      const worst = frame?.severity ? `${frame.severity}, ${format.widest(frame)}` : frame?.verdict;
      fill(tip, frame && `F${frame.frame_number}: ${worst}. ${format.place(frame)}. Click to open.`);
      stage.redraw();
    },
    onClick: (point) => nearest(point) && go({ page: "frames", survey, frame: nearest(point).frame_id }),
  });
  stage.mostZoom = 2000;
  stage.node.append(tip);

  function show(name, fit) {
    const usable = Object.keys(LAYOUTS).filter((layout) => frames.some(LAYOUTS[layout].has));
    if (!usable.length) {
      return fill(
        body,
        empty("No positions", "No frame of this survey has a GPS fix, a robot's pose or a chainage."),
      );
    }
    hovered = null;
    fill(tip);
    plan = layOut(frames, LAYOUTS[(chosen = name ?? usable[0])]);
    const names = new Map(plan.placed.map(({ kind, severity }) => [kind, KINDS[kind][1] ?? severity]));
    const key = [...names].reverse().map(([kind, text]) => el(`span.key.${kind}`, text));
    const layouts = usable.map((layout) =>
      button(layout, null, () => show(layout, true), layout === chosen ? ".pressed" : ""),
    );
    const caption = `Camera positions of ${format.counted(plan.placed.length, "frame")}${plan.isChart ? ", by widest crack" : ""}`;
    fill(toolbar, el(".group", layouts), button("Fit", "F", stage.keys.f), el("span.caption", caption), key);
    if (!stage.node.isConnected) fill(body, toolbar, stage.node);
    stage.setPlane(plan.size);
    if (fit) stage.fit(false);
    stage.redraw();
  }

  async function load() {
    const { columns, rows } = await get("places", { survey });
    const order = Object.keys(KINDS);
    frames = rows.map((row) => {
      const frame = {};
      columns.forEach((name, index) => (frame[name] = row[index]));
      frame.kind = frame.verdict === "cracked" ? format.tone(frame.severity) : frame.verdict;
      return frame;
    });
    frames.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
    show(chosen, !plan);
  }
  return { nodes: [body], keys: () => stage.keys, open: load, update: load };
}
