// Calls the gateway with the key, which this tab alone keeps, until it is closed.

const ROOT = new URL("../../v1/", import.meta.url);
const KEY = "phonebrand-key";
const TRIES = 6;

export const session = {
  get key() {
    return sessionStorage.getItem(KEY);
  },
  set key(key) {
    if (key) sessionStorage.setItem(KEY, key);
    else sessionStorage.removeItem(KEY);
  },
};

export class Problem extends Error {
  constructor(status, { code, detail }) {
    super(detail ?? `The gateway answered ${status}.`);
    Object.assign(this, { status, code });
  }
}

export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export async function request(method, path, { query = {}, json, headers, ...options } = {}) {
  const url = new URL(path, ROOT);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  headers = { ...headers, ...(session.key && { Authorization: `Bearer ${session.key}` }) };
  if (json) {
    options.body = JSON.stringify(json);
    headers["Content-Type"] = "application/json";
  }
  for (let tries = 1; ; tries++) {
    const response = await fetch(url, { method, headers, ...options }).catch(unreachable);
    if (response.ok) return response;
    if (response.status === 401) dispatchEvent(new Event("unauthorized"));
    if (response.status !== 429 || tries === TRIES) {
      throw new Problem(response.status, await response.json().catch(() => ({})));
    }
    await sleep(Number(response.headers.get("Retry-After") ?? 1));
  }
}

/** The job, once it has finished. */
export async function finished(job, signal) {
  while (!job.finished_at) {
    job = await api("GET", `jobs/${job.id}`, { headers: { Prefer: "wait=20" }, signal });
  }
  return job;
}

/** A plain link would not carry the key. */
export async function download(path, name, query) {
  const response = await request("GET", path, { query });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Not `randomUUID`, which a page served over plain HTTP lacks. */
export function randomName() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export function sleep(seconds) {
  return new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

function unreachable(error) {
  if (error.name === "AbortError") throw error;
  throw new Problem(null, { code: "unreachable", detail: "The gateway does not answer." });
}
