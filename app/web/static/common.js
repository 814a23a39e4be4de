export const $ = (selector, parent = document) => parent.querySelector(selector);

export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), byte => byte.toString(16).padStart(2, "0")).join("");

export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// The app may be served under a prefix.
export const address = path => new URL(`../${path}`, import.meta.url).href;
export const headers = new URLSearchParams(location.search).has("preview") ? { "ClipQuiz-Preview": "1" } : {};

export async function post(path, body, options = {}) {
  const response = await fetch(address(path), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(15000),
    ...options,
  });
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return response.json();
}

export function describeFailure({ status }) {
  if (status === 401) return "signed out: open your link again";
  if (status === 503) return "the server cannot store it: its disk may be full";
  return status ? "the server has a problem" : "no connection";
}
