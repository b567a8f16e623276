// Sends reviews, shows them at once, and remembers how to undo them.

import { post } from "../api.js";
import { toast } from "../dom.js";
import { counted } from "../format.js";

const undos = []; // kept from page to page

export class Reviewer {
  /** `onChange(id, changes)` comes before the server has answered, and `onSettled(relist)` after. */
  constructor({ onChange, onSettled, onUndo }) {
    Object.assign(this, { onChange, onSettled, onUndo });
  }

  decide(cracks, state) {
    if (!cracks.length) return;
    const before = cracks.map((crack) => ({ ...crack }));
    const name = cracks.length === 1 ? cracks[0].number : counted(cracks.length, "crack");
    const stateOf = ({ review }) => (["confirmed", "rejected"].includes(review) ? review : null);
    this.#done(`${name} ${state ?? "reset"}`, before[0], (reviewer) => reviewer.#setStates(before, stateOf));
    this.#setStates(before, () => state);
  }

  annotate(crack, note) {
    const before = { ...crack };
    this.#done(`Note on ${crack.number} saved`, before, (reviewer) => reviewer.#setNote(before, before.note));
    this.#setNote(before, note.trim());
  }

  /** Resolves to the new crack's id, if it was saved. */
  async draw(frame_id, line) {
    const crack = await this.#send("drawn", { frame_id, ...line });
    if (!crack) return null;
    const drawn = { ...crack, frame_id };
    this.#done("Crack drawn and measured", drawn, (reviewer) =>
      reviewer.#setStates([drawn], () => "rejected"),
    );
    return crack.id;
  }

  /** A null `ruler` takes the clicked scale away. */
  async scale(sheet, ruler) {
    const [frame_id, before] = [sheet.frame, sheet.ruler];
    if (!(await this.#setScale(frame_id, ruler))) return;
    this.#done(ruler ? "Scale set" : "Scale removed", { frame_id }, (reviewer) =>
      reviewer.#setScale(frame_id, before),
    );
  }

  undo() {
    const last = undos.pop();
    toast(last ? `Undone: ${last.what}` : "Nothing to undo");
    if (!last) return;
    last.undo(this);
    this.onUndo(last.where);
  }

  #done(what, where, undo) {
    undos.push({ what, where, undo });
    toast(`${what}. U undoes.`);
  }

  #setStates(cracks, stateOf) {
    const requests = new Map();
    for (const crack of cracks) {
      const [state, { id, frame_id }] = [stateOf(crack), crack];
      const key = `${state} ${frame_id}`;
      if (!requests.has(key)) requests.set(key, { frame_id, state, crack_ids: [] });
      requests.get(key).crack_ids.push(id);
      const standing = crack.review === "drawn" ? "drawn" : (state ?? "unreviewed");
      this.onChange(id, { review: state === "rejected" ? state : standing });
    }
    for (const body of requests.values()) this.#send("state", body);
  }

  #setNote({ id, frame_id }, note) {
    this.onChange(id, { note });
    this.#send("note", { frame_id, crack_ids: [id], note });
  }

  #setScale(frame_id, ruler) {
    return this.#send(ruler ? "scale" : "unscale", { frame_id, ...ruler });
  }

  async #send(path, body) {
    const answer = await post(path, body).catch((error) =>
      toast(`Not saved: ${error.message}`, { failure: true }),
    );
    // Decisions and notes are already shown; anything else changes what is listed.
    await this.onSettled(!answer || !body.crack_ids);
    return answer;
  }
}
