// Writes go one at a time, and reads wait for them, so a quick typist's decisions land in order.

import { queryString } from "./route.js";

let writes = Promise.resolve();
let unsaved = 0;

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

export function address(path, query = {}) {
  return `/api/${path}?${queryString(query)}`;
}

export async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("edge-survey view has stopped, or the tunnel is down");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export async function get(path, query) {
  await writes;
  return call(address(path, query));
}

export function post(path, body) {
  const options = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const sent = writes.then(() => call(`/api/${path}`, options));
  unsaved += 1;
  writes = sent.catch(() => {}).then(() => (unsaved -= 1));
  return sent;
}
