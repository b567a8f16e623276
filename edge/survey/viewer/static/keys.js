// The keyboard, and the sheet that explains it.

import { el, openDialog } from "./dom.js";

const SHEET = {
  Move: [
    ["J  ↓", "Next in the list"],
    ["K  ↑", "Previous in the list"],
    ["→  ←", "Next or previous crack in the picture"],
    ["/", "Search"],
    ["1–5", "Cracks, Frames, Mosaic, Plan, Retake"],
  ],
  Review: [
    ["C", "Confirm, and go on"],
    ["X", "Reject, and go on"],
    ["Shift+X", "Reject all unreviewed in the picture"],
    ["R", "Reset to unreviewed"],
    ["N", "Note"],
    ["D", "Draw a missed crack"],
    ["S", "Set the scale from two points"],
    ["U", "Undo"],
  ],
  Look: [
    ["O", "Overlay on or off"],
    ["Z", "Zoom to the crack"],
    ["W", "Go to its widest point"],
    ["F", "Fit the picture"],
    ["0", "Actual pixels"],
    ["+  −", "Zoom; or use the wheel, and drag"],
  ],
};
const REPEATING = new Set(["j", "k", "ArrowDown", "ArrowUp", "ArrowLeft", "ArrowRight", "+", "=", "-"]);

export function showKeys() {
  const row = ([keys, meaning]) => [
    el(
      "dt",
      keys.split("  ").map((key) => el("kbd", key)),
    ),
    el("dd", meaning),
  ];
  const groups = Object.entries(SHEET).map(([title, rows]) =>
    el("section", el("h3", title), el("dl", rows.map(row))),
  );
  const dialog = openDialog("Keys", el(".keys", groups));
  dialog.onclick = () => dialog.close();
}

/** `actions()` gives what each key does at present. Caps Lock makes no difference. */
export function listen(actions) {
  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]")) return;
    if (event.target.matches("input")) {
      if (["Escape", "Enter"].includes(event.key)) event.target.blur();
      return;
    }
    const letter = /^[a-z]$/i.test(event.key);
    let key = letter ? (event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase()) : event.key;
    if (event.ctrlKey || event.metaKey || event.altKey) key = key === "z" && !event.altKey ? "u" : null;
    const action = actions()[key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.has(key)) action();
  });
}
