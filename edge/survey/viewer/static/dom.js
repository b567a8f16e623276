// Everything on the page is built here, and strings only ever become text nodes.

const present = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** el("a.brand", { href }, "text", node, [more]). The properties may be left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(present));
  return node;
}

/** Fills `node` again only if the choices differ, so that a menu is not closed while it is being read. */
export function refill(node, choices, build) {
  const signature = JSON.stringify(choices);
  if (node.dataset.choices === signature) return;
  node.dataset.choices = signature;
  node.replaceChildren(...build());
}

/** `choices` are pairs of value and label. */
export function select(label, choices, value, onChange) {
  const options = choices.map(([, text]) => el("option", text));
  const node = el("select", { ariaLabel: label }, options);
  node.selectedIndex = Math.max(
    0,
    choices.findIndex(([choice]) => choice === value),
  );
  node.onchange = () => {
    node.blur(); // or the review keys would go to it
    onChange(choices[node.selectedIndex][0]);
  };
  return node;
}

export function button(label, key, onclick, classes = "") {
  return el(`button${classes}`, { type: "button", onclick }, label, key && el("kbd", key));
}

export function facts(pairs) {
  const known = pairs.filter(([, value]) => present(value));
  return el(
    "dl",
    known.map(([name, value]) => [el("dt", name), el("dd", value)]),
  );
}

export function empty(title, ...text) {
  return el(
    ".empty",
    el("h2", title),
    text.map((line) => el("p", line)),
  );
}

let toastTimer;

export function toast(text, { failure = false } = {}) {
  const node = fill(document.querySelector("#toast"), text);
  node.className = failure ? "shown failure" : "shown";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.classList.remove("shown"), failure ? 10000 : 3500);
}

export function openDialog(title, ...content) {
  const dialog = el("dialog", el("h2", title), content);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks for one line. `onAnswer` may return a complaint, and the question then stays open. */
export function ask({ title, hint, value = "", maxLength = 100, onCancel = null }, onAnswer) {
  const input = el("input", { value, maxLength, ariaLabel: title });
  const complaint = el("p.complaint");
  const onsubmit = (event) => {
    event.preventDefault();
    complaint.textContent = onAnswer(input.value) ?? "";
    if (!complaint.textContent) dialog.close();
  };
  const buttons = [
    button("Cancel", "Esc", () => (dialog.close(), onCancel?.())),
    el("button.primary", "Save", el("kbd", "Enter")),
  ];
  const dialog = openDialog(
    title,
    el("form", { onsubmit }, el("p", hint), input, complaint, el(".buttons", buttons)),
  );
  dialog.oncancel = onCancel;
  input.select();
}
