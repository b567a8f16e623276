// The two tools that take clicks on the picture: drawing a missed crack, and setting the scale.

import { ask } from "../dom.js";
import { apart, toRecord } from "./geometry.js";
import { ring, stroke } from "./overlay.js";

const UNITS_MM = { mm: 1, cm: 10, m: 1000, in: 25.4, ft: 304.8 };

class Tool {
  points = [];

  constructor(onDone) {
    this.onDone = onDone;
    this.keys = { Backspace: () => this.points.pop(), Escape: () => onDone(null) };
  }

  click(point) {
    // The second press of a double click is no new point.
    if (!this.points.length || apart(point, this.points.at(-1)) > 1) this.points.push(point);
  }

  paint(context, stage) {
    const line = stage.pointer && !this.settled ? [...this.points, toRecord(stage.pointer)] : this.points;
    stroke(context, stage, [line], "#11151b", 3.5);
    stroke(context, stage, [line], "#fff", 1.5);
    for (const point of this.points) ring(context, stage, point, 4);
  }
}

export class Pencil extends Tool {
  hint = "Click along the crack. Enter or a double click ends it, Backspace takes a point back, Esc cancels.";

  constructor(onDone) {
    super(onDone);
    this.keys.Enter = () => this.finish();
  }

  finish() {
    if (this.points.length > 1) this.onDone({ points_px: this.points });
  }
}

export class Ruler extends Tool {
  hint = "Click two points a known distance apart, the farther the better. Esc cancels.";

  click(point) {
    super.click(point);
    this.settled = this.points.length === 2;
    if (this.settled) this.#askDistance();
  }

  #askDistance() {
    const hint = `They are ${apart(...this.points).toFixed(0)} pixels apart. In millimetres, or add cm, m, in or ft.`;
    const onCancel = () => this.onDone(null);
    ask({ title: "Distance between the points", hint, onCancel }, (text) => {
      const [, number, unit] =
        text
          .trim()
          .toLowerCase()
          .match(/^(\d*[.,]?\d+)\s*(mm|cm|m|in|ft)?$/) ?? [];
      if (/^[1-9]\d{0,2},\d{3}$/.test(number))
        return `${number} can be read two ways. Write it without the comma.`;
      const distance_mm = Number(number?.replace(",", ".")) * UNITS_MM[unit ?? "mm"];
      if (!(distance_mm > 0)) return "Give a length, such as 300 or 1.2 m.";
      this.onDone({ ends_px: this.points, distance_mm });
    });
  }
}
