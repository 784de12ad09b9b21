// Addresses are `#/path/id?query`. They say what is shown, and never cause a change.

/** @typedef {{path: string, id: string, query: URLSearchParams}} Place */

/** @param {string} path @param {Record<string, string | null | undefined>} query Empty values are left out. */
export function link(path, query = {}) {
  const given = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) given.set(name, value);
  return `#/${path}${given.size ? `?${given.toString()}` : ""}`;
}

/** @param {{id: string}} operation */
export const linkToOperation = ({ id }) => link(`operations/${id}`);

/** @param {{id: string}} job */
export const linkToJob = ({ id }) => link(`jobs/${id}`);

/** Shows the address afresh even where it is the present one. @param {string} address */
export function go(address) {
  if (location.hash === address) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

export const reload = () => go(location.hash);

/** @returns {Place} */
function here() {
  const [, path = "", id = "", query = ""] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path, id, query: new URLSearchParams(query) };
}

/**
 * Calls `show` now and at every change of address.
 * @param {AbortSignal} signal
 * @param {(place: Place, leaving: AbortSignal) => void} show
 */
export function followAddress(signal, show) {
  let visit = new AbortController();
  const arrive = () => {
    visit.abort();
    visit = new AbortController();
    show(here(), visit.signal);
  };
  addEventListener("hashchange", arrive, { signal });
  signal.addEventListener("abort", () => visit.abort());
  arrive();
}
