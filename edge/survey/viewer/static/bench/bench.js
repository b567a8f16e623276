// Where reviewing happens: one picture with its cracks, and the panel beside it.

import { address, get } from "../api.js";
import { ask, el, empty, fill, toast } from "../dom.js";
import { Stage } from "../stage.js";
import { around, nearestCrack, pathsOf, toRecord, toStage } from "./geometry.js";
import { crackPanel, cracksPanel, framePanel, surfacePanel, toolbar } from "./inspector.js";
import { paintOverlay, ring } from "./overlay.js";
import { loadPicture } from "./picture.js";
import { Reviewer, unsavedNotes } from "./reviewer.js";
import { Pencil, Ruler } from "./tools.js";

const CLOSE_ZOOM = 3;
const REACH_PX = 14;

export class Bench {
  sheet = null; // the frame or surface on the stage
  crack = null; // the selected one, known before its sheet has arrived
  #wanted = null;
  #turn = 0;
  #reviews = 0; // how many have been shown ahead of the server
  #failed = false;
  #opened = Date.now(); // a new merge gives the same surface another mosaic
  #overlay = true;
  #tool = null;
  #pointed = null;
  #notice = el(".notice");
  #hint = el(".hint");
  #panel = el("aside");

  /** The page says what follows a decision, and hears what is shown, picked, changed or to be listed again. */
  constructor(survey, { advance = () => this.#step(1, "unreviewed"), onChange, onPick, onShow, relist }) {
    Object.assign(this, { survey, advance, onChange, onPick, onShow });
    this.stage = new Stage({
      paint: (context) => this.#paint(context),
      onClick: (point) => this.#click(toRecord(point)),
      onDoubleClick: (point) => (this.#tool ? this.#tool.finish?.() : this.stage.zoomBy(2.5, point)),
      onHover: () => this.#tool && this.stage.redraw(),
    });
    this.reviewer = new Reviewer({
      onChange: (id, changes) => {
        this.#reviews += 1;
        const shown = [this.crack, ...(this.sheet?.cracks ?? [])];
        for (const crack of shown) if (crack?.id === id) Object.assign(crack, changes);
        onChange?.(id, changes);
        this.#render();
      },
      // A failure to read must not take the place of the message about the review.
      onSettled: (again) => Promise.allSettled([this.refresh(), again && relist()]),
      onUndo: (where) => this.#return(where),
    });
    this.stage.node.append(this.#notice, this.#hint);
    this.nodes = [el(".viewer", toolbar(this.keys), this.stage.node), this.#panel];
  }

  get keys() {
    const ofCrack = (action) => () =>
      this.crack ? action(this.crack) : toast("Select a crack first: click it, or press →");
    const decide = (state) =>
      ofCrack((crack) => (this.reviewer.decide([crack], state), state && this.advance()));
    return {
      ...this.stage.keys,
      c: decide("confirmed"),
      x: decide("rejected"),
      r: decide(null),
      X: () =>
        this.#settled &&
        this.reviewer.decide(
          this.sheet.cracks.filter((c) => c.review === "unreviewed"),
          "rejected",
        ),
      n: ofCrack((crack) => this.#askNote(crack)),
      u: () => this.reviewer.undo(),
      d: () => this.#use(Pencil, (line) => this.#draw(line)),
      s: () => this.#use(Ruler, (ruler) => this.reviewer.scale(this.sheet, ruler)),
      o: () => this.#toggleOverlay(),
      z: ofCrack(() => this.#frameSelection(true)),
      w: ofCrack(() => this.lookAt(this.#selected?.here[0]?.max_width_at_px)),
      0: () => this.stage.goTo({ zoom: 1 }),
      ArrowRight: () => this.#step(1),
      ArrowLeft: () => this.#step(-1),
      ...Object.fromEntries(
        Object.entries(this.#tool?.keys ?? {}).map(([key, action]) => [
          key,
          () => (action(), this.stage.redraw()),
        ]),
      ),
    };
  }

  /** `wanted` names a `frame` or a `surface`, and perhaps a `crack` or an `outline` to close in on. */
  async show(wanted) {
    const turn = ++this.#turn;
    [this.#wanted, this.crack] = [wanted, wanted?.crack?.number ? wanted.crack : null];
    this.#failed = false;
    this.#setTool(null);
    if (!wanted) return this.#blank("Nothing selected");
    this.onShow?.(wanted);
    const query = wanted.frame ? { id: wanted.frame } : { id: wanted.surface, as_of: this.#opened };
    const url = address(wanted.frame ? "picture" : "mosaic", query);
    const isNew = url !== this.sheet?.url;
    this.stage.node.classList.toggle("loading", isNew);
    const picture = isNew && loadPicture(url);
    const sheet = await this.#load(picture).catch((error) => {
      if (turn !== this.#turn) return;
      this.#failed = true;
      this.#blank("This picture cannot be shown", error.message);
    });
    if (!sheet) return;
    const image = await picture;
    this.sheet = { ...sheet, url };
    this.crack = sheet.cracks.find(({ id }) => id === wanted.crack?.id) ?? null;
    if (isNew) {
      const size = sheet.frame
        ? [sheet.picture_width_px, sheet.picture_height_px]
        : [sheet.width_px, sheet.height_px];
      this.stage.setPlane(size, image instanceof Error ? null : image);
      fill(this.#notice, image instanceof Error && `No picture: ${image.message}`);
    }
    this.stage.node.classList.remove("loading");
    this.#render();
    this.#frameSelection(!isNew);
  }

  async refresh() {
    if (this.#failed && this.stage.node.isConnected) return this.show(this.#wanted);
    const sheet = this.#settled && (await this.#load());
    if (!sheet) return;
    this.sheet = { ...sheet, url: this.sheet.url };
    this.crack = this.#selected ?? null;
    for (const { id, review, note, doubtful } of sheet.cracks)
      this.onChange?.(id, { review, note, doubtful });
    this.#render();
  }

  pick(crack, closeIn = true) {
    this.crack = crack;
    this.onPick?.(crack);
    this.#render();
    if (closeIn) this.#frameSelection(true);
  }

  pointAt(point) {
    this.#pointed = point;
    this.stage.redraw();
  }

  lookAt(point) {
    if (!point) return;
    const [x, y] = toStage(point);
    this.stage.goTo({ x, y, zoom: Math.max(CLOSE_ZOOM, this.stage.view.zoom) });
  }

  /** Whether the picture may be changed without spoiling a drawing or a note. */
  get idle() {
    return !this.#tool && !document.querySelector("dialog[open]");
  }

  get #selected() {
    return this.sheet?.cracks.find(({ id }) => id === this.crack?.id);
  }

  /** Whether the sheet on the stage is the one that was last asked for. */
  get #settled() {
    return Boolean(this.sheet) && !this.stage.node.classList.contains("loading");
  }

  /** The sheet, once `picture` has come too. Null if another has been asked for since. */
  async #load(picture) {
    const [turn, reviews, { frame, surface }] = [this.#turn, this.#reviews, this.#wanted];
    const read = frame ? get("frame", { id: frame }) : get("surface", { survey: this.survey, id: surface });
    const [sheet] = await Promise.all([read, picture]);
    if (turn !== this.#turn) return null;
    // It lacks a review made meanwhile, which Shift+X would then overrule.
    return reviews === this.#reviews ? sheet : this.#load();
  }

  #blank(...why) {
    this.sheet = this.crack = null;
    this.stage.setPlane([1, 1]);
    this.stage.node.classList.remove("loading");
    this.stage.redraw();
    fill(this.#notice);
    fill(this.#panel, empty(...why));
  }

  #render() {
    if (!this.#settled) return;
    const crack = this.#selected;
    const whole = this.sheet.frame ? framePanel(this) : surfacePanel(this);
    fill(
      this.#panel,
      crack && crackPanel(this, crack),
      whole,
      this.sheet.cracks.length > 0 && cracksPanel(this),
    );
    this.stage.redraw();
  }

  #paint(context) {
    const { stage, sheet } = this;
    if (!sheet) return;
    if (this.#overlay) paintOverlay(context, stage, sheet, this.crack?.id);
    if (this.#pointed) ring(context, stage, this.#pointed, 12);
    this.#tool?.paint(context, stage);
    stage.paintScaleBar(context, sheet.mm_per_px ?? 1, sheet.mm_per_px ? "mm" : "px");
  }

  #frameSelection(glide) {
    const points = this.#selected ? pathsOf(this.#selected).flat() : (this.#wanted.outline ?? []);
    if (points.length) this.stage.show(around(points), CLOSE_ZOOM, glide);
    else this.stage.fit(glide);
  }

  #click(point) {
    if (!this.#settled) return;
    const inside = point.every((value, axis) => value >= -0.5 && value <= this.stage.size[axis]);
    if (!this.#tool) {
      const crack = nearestCrack(this.sheet.cracks, point, REACH_PX / this.stage.view.zoom);
      if (crack) this.pick(crack, false);
    } else if (inside) this.#tool.click(point);
    this.stage.redraw();
  }

  #step(step, review) {
    const cracks = this.#settled ? this.sheet.cracks : [];
    const ordered = step > 0 ? cracks : cracks.toReversed();
    const after = ordered.indexOf(this.#selected) + 1;
    const next = [...ordered.slice(after), ...ordered.slice(0, after)].find(
      (crack) => !review || crack.review === review,
    );
    if (next) this.pick(next);
  }

  #return({ id, frame_id }) {
    const here = this.#settled && this.sheet.cracks.find((crack) => crack.id === id);
    if (here) return this.pick(here);
    this.onPick?.({ id, frame_id });
    this.show({ frame: frame_id, crack: { id } });
  }

  #askNote(crack) {
    const question = {
      title: `Note on ${crack.number}`,
      hint: "It goes into the report and the exports.",
      value: unsavedNotes.get(crack.id) ?? crack.note,
    };
    ask({ ...question, maxLength: 2000 }, (note) => this.reviewer.annotate(crack, note));
  }

  async #draw(line) {
    const id = await this.reviewer.draw(this.sheet.frame, line);
    const drawn = this.sheet?.cracks.find((crack) => crack.id === id);
    if (drawn) this.pick(drawn, false);
  }

  #use(Tool, onResult) {
    if (!this.#settled) return;
    if (!this.sheet.frame)
      return toast("That is done on a frame. Select a crack, and pick a frame under “Seen in”.");
    const onDone = (result) => (this.#setTool(null), result && onResult(result));
    this.#setTool(new Tool(onDone));
  }

  #setTool(tool) {
    this.#tool = tool;
    this.stage.node.classList.toggle("aiming", Boolean(tool));
    fill(this.#hint, tool?.hint);
    this.stage.redraw();
  }

  #toggleOverlay() {
    this.#overlay = this.nodes[0].querySelector(".overlay").classList.toggle("pressed");
    this.stage.redraw();
  }
}
