// The address holds the page, the survey, the filters and the selection, so it can be kept or shared.

export function currentRoute() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), page };
}

/** Leaves out what is null or undefined. */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return String(new URLSearchParams(given));
}

export function link({ page, ...query }) {
  return `#/${page}?${queryString(query)}`;
}

export function go(route) {
  location.hash = link(route);
}

/** Changes the address without opening the page again. */
export function remember(changes) {
  history.replaceState(null, "", link({ ...currentRoute(), ...changes }));
}
