// Sends reviews, shows them at once, takes back those that are not saved, and remembers how to undo them.

import { post } from "../api.js";
import { toast } from "../dom.js";
import { counted } from "../format.js";

const undos = []; // kept from page to page

/** By crack id, so that nobody has to type one again. */
export const unsavedNotes = new Map();

const stateOf = ({ review }) => (["confirmed", "rejected"].includes(review) ? review : null);

function decided(crack, state) {
  const staysDrawn = crack.review === "drawn" && state !== "rejected";
  return { ...crack, review: staysDrawn ? "drawn" : (state ?? "unreviewed") };
}

export class Reviewer {
  /** `onChange(id, changes)` comes before the server has answered, and `onSettled(relist)` after. */
  constructor({ onChange, onSettled, onUndo }) {
    Object.assign(this, { onChange, onSettled, onUndo });
  }

  decide(cracks, state) {
    if (!cracks.length) return;
    const before = cracks.map((crack) => ({ ...crack }));
    const after = cracks.map((crack) => decided(crack, state));
    const name = cracks.length === 1 ? cracks[0].number : counted(cracks.length, "crack");
    this.#done(`${name} ${state ?? "reset"}`, before[0], (reviewer) => reviewer.#setStates(after, before));
    this.#setStates(before, after, () => state);
  }

  annotate(crack, note) {
    const [before, after] = [{ ...crack }, { ...crack, note: note.trim() }];
    this.#done(`Note on ${crack.number} saved`, before, (reviewer) => reviewer.#setNote(after, before));
    unsavedNotes.delete(crack.id);
    this.#setNote(before, after).then((saved) => saved || unsavedNotes.set(crack.id, note));
  }

  /** Resolves to the new crack's id, if it was saved. */
  async draw(frame_id, line) {
    const crack = await this.#send("drawn", { frame_id, ...line });
    if (!crack) return null;
    const drawn = { ...crack, frame_id, review: "drawn" };
    this.#done("Crack drawn and measured", drawn, (reviewer) =>
      reviewer.#setStates([drawn], [decided(drawn, "rejected")]),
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

  /** `from` and `to` are the same cracks, as they are and as they are to be. */
  #setStates(from, to, stateFor = stateOf) {
    const requests = new Map();
    for (const crack of to) {
      const [state, { id, frame_id, review }] = [stateFor(crack), crack];
      const key = `${state} ${frame_id}`;
      if (!requests.has(key)) requests.set(key, { frame_id, state, crack_ids: [] });
      requests.get(key).crack_ids.push(id);
      this.onChange(id, { review });
    }
    for (const body of requests.values()) {
      this.#send("state", body, () => {
        for (const { id, review } of from) if (body.crack_ids.includes(id)) this.onChange(id, { review });
      });
    }
  }

  #setNote(from, { id, frame_id, note }) {
    const takeBack = () => this.onChange(id, { note: from.note });
    this.onChange(id, { note });
    return this.#send("note", { frame_id, crack_ids: [id], note }, takeBack);
  }

  #setScale(frame_id, ruler) {
    return this.#send(ruler ? "scale" : "unscale", { frame_id, ...ruler });
  }

  async #send(path, body, takeBack) {
    const answer = await post(path, body).catch((error) => {
      toast(`Not saved: ${error.message}`, { failure: true });
      takeBack?.();
    });
    // Decisions and notes are already shown; anything else changes what is listed.
    await this.onSettled(!answer || !body.crack_ids);
    return answer;
  }
}
