export const $ = (selector, parent = document) => parent.querySelector(selector);

export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), byte => byte.toString(16).padStart(2, "0")).join("");

export const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export async function post(path, body, options = {}) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(15000),
    ...options,
  });
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return response.json();
}

export function describeFailure({ status }) {
  if (status === 401) return "signed out: open your sign-in link";
  return status ? "the server has a problem" : "no connection";
}
