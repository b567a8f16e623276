// Fetches one picture at a time: running down a list must not queue up every picture on the way.

import { call } from "../api.js";
import { el } from "../dom.js";

let abandon;

/** Resolves to the image, to an Error that says why there is none, or to null if another has been asked for. */
export function loadPicture(url) {
  abandon?.();
  return new Promise((resolve) => {
    const image = el("img", { src: url, alt: "" });
    const explain = (error) =>
      resolve(error instanceof SyntaxError ? new Error("its file is damaged") : error);
    abandon = () => {
      image.removeAttribute("src");
      resolve(null);
    };
    image.onload = () => {
      abandon = null;
      resolve(image);
    };
    image.onerror = () => call(url).catch(explain);
  });
}
