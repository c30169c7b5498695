import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { loading, problem } from "./states.js";

/** A report, as `pytest-vlm report` writes it. The sandbox keeps it away from the API. */
export function reportFrame(src, meanwhile) {
  const waiting = h("div.wrap.view.narrow", meanwhile, loading("Building the report…"));
  const element = h("div.frame", waiting);
  // It is built first, since a frame can't say why its page failed.
  post(src).then(
    () => element.append(h("iframe", { src, title: "Report", sandbox: "allow-scripts", onload: () => waiting.remove() })),
    (error) => fill(waiting, problem(error.message)),
  );
  return element;
}
