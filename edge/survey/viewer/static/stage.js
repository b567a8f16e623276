// A plane that can be dragged and zoomed: a picture, if there is one, under a canvas that `paint` draws on.

import { el } from "./dom.js";
import { roundDown } from "./format.js";

const CLICK_SLOP_PX = 4;
const GLIDE_MS = 70;
const MARGIN_PX = 24;

export class Stage {
  size = [1, 1];
  view = { x: 0, y: 0, zoom: 1 }; // the point in the middle, and screen pixels per pixel of the plane
  pointer = null;
  mostZoom = 32;
  #goal = this.view;
  #shown = null; // what was last brought into view, until the user moves away
  #frame = 0;
  #paintedAt = 0;
  #canvas = el("canvas");
  #image = null;
  #touches = new Map();
  #dragged_px = 0;

  constructor({ paint, onClick, onDoubleClick = (point) => this.zoomBy(2.5, point), onHover }) {
    this.paint = paint;
    this.node = el(".stage", this.#canvas);
    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#touches.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.#dragged_px = 0;
    };
    canvas.onpointermove = (event) => {
      this.#drag(event);
      onHover((this.pointer = this.#pointOf(event)));
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      this.#touches.delete(event.pointerId);
      const isClick = event.type === "pointerup" && event.button === 0 && this.#dragged_px < CLICK_SLOP_PX;
      if (isClick) onClick(this.#pointOf(event));
    };
    canvas.ondblclick = (event) => onDoubleClick(this.#pointOf(event));
    canvas.onwheel = (event) => {
      event.preventDefault();
      const pinch = event.ctrlKey ? 4 : 1; // which is how a trackpad's arrives
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : 0.002) * pinch), this.#pointOf(event));
    };
    new ResizeObserver(() => (this.#shown ? this.show(...this.#shown, false) : this.redraw())).observe(
      this.node,
    );
    this.keys = { f: () => this.fit(), "+": () => this.zoomBy(1.6), "-": () => this.zoomBy(1 / 1.6) };
    this.keys["="] = this.keys["+"];
  }

  /** The image is stretched to `size`, so a reduced one takes the coordinates of its frame or surface. */
  setPlane(size, image = null) {
    this.#image?.remove();
    [this.size, this.#image] = [size, image];
    if (!image) return;
    // A reduced picture's sides were rounded, which changes the shape of a long strip.
    image.style.width = `${image.naturalWidth}px`;
    image.style.height = `${(image.naturalWidth * size[1]) / size[0]}px`;
    this.node.prepend(image);
  }

  fit(glide = true) {
    this.show([0, 0, ...this.size], Math.min(4, this.mostZoom), glide);
  }

  show([left, top, right, bottom], mostZoom, glide = true) {
    const zoom = Math.min(this.#zoomToHold(right - left, bottom - top), mostZoom);
    // Near an edge, more of the plane is worth more than having the box in the middle.
    const middle = (from, to, side, screen_px) => {
      const half = Math.min((screen_px / 2 - 2 * MARGIN_PX) / zoom, side / 2);
      return Math.max(half, Math.min((from + to) / 2, side - half));
    };
    const x = middle(left, right, this.size[0], this.node.clientWidth);
    this.goTo({ x, y: middle(top, bottom, this.size[1], this.node.clientHeight), zoom }, glide);
    this.#shown = [[left, top, right, bottom], mostZoom];
  }

  /** `about` stays where it is on the screen. */
  zoomBy(factor, about = [this.view.x, this.view.y], glide = true) {
    const least = Math.min(this.#zoomToHold(...this.size) / 2, 1);
    const zoom = Math.max(least, Math.min(this.#goal.zoom * factor, this.mostZoom));
    const kept = this.view.zoom / zoom;
    const [x, y] = [this.view.x, this.view.y].map(
      (middle, axis) => about[axis] + (middle - about[axis]) * kept,
    );
    this.goTo({ x, y, zoom }, glide);
  }

  goTo(view, glide = true) {
    const { x, y, zoom } = { ...this.#goal, ...view };
    const [width, height] = this.size;
    this.#goal = { x: Math.max(0, Math.min(x, width)), y: Math.max(0, Math.min(y, height)), zoom };
    if (!glide) this.view = this.#goal;
    this.#shown = null;
    this.redraw();
  }

  toScreen([x, y]) {
    const { view, width, height } = this;
    return [(x - view.x) * view.zoom + width / 2, (y - view.y) * view.zoom + height / 2];
  }

  redraw() {
    this.#frame ||= requestAnimationFrame((now) => this.#draw(now));
  }

  /** `perPixel` is the length of one pixel of the plane. */
  barLength(perPixel) {
    return roundDown((160 * perPixel) / this.view.zoom);
  }

  paintScaleBar(context, perPixel, unit) {
    const size = this.barLength(perPixel);
    const [bar_px, top] = [(size / perPixel) * this.view.zoom, this.height - 44];
    context.fillStyle = "#11151bd0";
    context.fillRect(12, top, bar_px + 20, 32);
    context.fillStyle = "#fff";
    context.fillRect(22, top + 22, bar_px, 3);
    context.fillText(`${size} ${unit}`, 22, top + 16);
  }

  #zoomToHold(width, height) {
    const room = [this.node.clientWidth, this.node.clientHeight].map((side) =>
      Math.max(side - 2 * MARGIN_PX, 1),
    );
    return Math.min(room[0] / width, room[1] / height);
  }

  #pointOf({ offsetX, offsetY }) {
    const { view, node } = this;
    return [
      view.x + (offsetX - node.clientWidth / 2) / view.zoom,
      view.y + (offsetY - node.clientHeight / 2) / view.zoom,
    ];
  }

  #drag(event) {
    const [from, to] = [this.#touches.get(event.pointerId), [event.offsetX, event.offsetY]];
    if (!from) return;
    const other = [...this.#touches.values()].find((touch) => touch !== from);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
    this.#touches.set(event.pointerId, to);
    this.#dragged_px += Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (this.#dragged_px < CLICK_SLOP_PX) return;
    if (other) {
      const held = this.#pointOf({ offsetX: other[0], offsetY: other[1] });
      this.zoomBy(apart(to, other) / apart(from, other), held, false);
    } else {
      const { x, y, zoom } = this.view;
      this.goTo({ x: x - (to[0] - from[0]) / zoom, y: y - (to[1] - from[1]) / zoom, zoom }, false);
    }
  }

  #draw(now) {
    this.#frame = 0;
    [this.width, this.height] = [this.node.clientWidth, this.node.clientHeight];
    this.#glide(1 - Math.exp(-Math.min(now - this.#paintedAt, 50) / GLIDE_MS));
    this.#paintedAt = now;
    if (this.#image) {
      const [left, top] = this.toScreen([0, 0]);
      const stretch = (this.view.zoom * this.size[0]) / this.#image.naturalWidth;
      this.#image.style.transform = `translate(${left}px, ${top}px) scale(${stretch})`;
      this.#image.style.imageRendering = stretch > 8 ? "pixelated" : "";
    }
    this.#canvas.width = this.width * devicePixelRatio;
    this.#canvas.height = this.height * devicePixelRatio;
    const context = this.#canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: "600 12px system-ui, sans-serif", lineJoin: "round", lineCap: "round" });
    this.paint(context);
  }

  /** Moving the extent in step with the middle keeps the point under the pointer still. */
  #glide(share) {
    const [view, goal] = [this.view, this.#goal];
    const left_px = Math.hypot(goal.x - view.x, goal.y - view.y) * goal.zoom;
    if (left_px < 0.5 && Math.abs(goal.zoom / view.zoom - 1) < 0.002) {
      this.view = goal;
      return;
    }
    const towards = (from, to) => from + (to - from) * share;
    this.view = {
      x: towards(view.x, goal.x),
      y: towards(view.y, goal.y),
      zoom: 1 / towards(1 / view.zoom, 1 / goal.zoom),
    };
    this.redraw();
  }
}
