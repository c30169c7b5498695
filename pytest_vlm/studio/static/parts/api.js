// The JSON API, described at /openapi.json.

/** url`/api/runs/${name}` escapes each value. */
export const url = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

const UNREACHABLE = "Studio isn't answering. Start it again with `pytest-vlm studio`, then retry.";
const CRASHED = "Studio met a fault. The terminal that it runs in shows the details.";

async function request(method, address, body, signal) {
  const json = body !== undefined && !(body instanceof Blob);
  const response = await fetch(address, {
    method,
    signal,
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json" } : {},
  }).catch((error) => {
    throw signal?.aborted ? error : new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? (response.status === 500 ? CRASHED : response.statusText));
}

export async function call(method, address, body, signal) {
  const response = await request(method, address, body, signal);
  return response.status === 204 ? null : response.json();
}

export const get = (address, signal) => call("GET", address, undefined, signal);
export const post = (address, body, signal) => call("POST", address, body, signal);

export async function download(address, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await request("GET", address)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Asks, and calls `on.status`, `on.text` and `on.answer` as they come. EventSource can't POST. */
export async function ask(question, on, signal) {
  const response = await request("POST", "/api/ask", question, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { done, value } = await reader.read().catch((error) => {
      throw signal.aborted ? error : new Error(UNREACHABLE);
    });
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const event = JSON.parse(line.slice(6));
      on[event.kind]?.(event);
    }
  }
}
