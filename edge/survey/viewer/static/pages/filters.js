// The controls above a list. Their values live in the address.

import { el, select } from "../dom.js";
import { currentRoute, remember } from "../route.js";

const TYPING_PAUSE_MS = 200;

export function filters(onChange) {
  const change = (name, value) => {
    remember({ [name]: value });
    onChange();
  };
  return {
    choice(name, label, choices) {
      // A filter that nothing matches any more still applies, so it must show.
      const chosen = currentRoute()[name];
      const offered = choices.some(([value]) => value === chosen);
      const all = offered ? choices : [...choices, [chosen, chosen || `No ${label.toLowerCase()}`]];
      return select(label, all, chosen, (value) => change(name, value));
    },
    typed(name, properties) {
      let timer;
      const input = el("input", {
        value: currentRoute()[name] ?? "",
        ariaLabel: properties.placeholder,
        ...properties,
      });
      input.oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(
          () => input.isConnected && change(name, input.value.trim() || undefined),
          TYPING_PAUSE_MS,
        );
      };
      return input;
    },
  };
}

export function elementChoices(summary) {
  const names = [...new Set(summary.frames.map(({ element }) => element))];
  names.sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
  return [[undefined, "All elements"], ...names.map((name) => [name, name || "No element"])];
}
