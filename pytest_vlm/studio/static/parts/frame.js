import { h } from "./dom.js";
import { loading } from "./states.js";

/** A report, as `pytest-vlm report` writes it. The sandbox keeps it away from the API. */
export function reportFrame(src, meanwhile) {
  const waiting = h("div.wrap.view.narrow", meanwhile, loading("Building the report…"));
  return h("div.frame", waiting, h("iframe", { src, title: "Report", sandbox: "allow-scripts", onload: () => waiting.remove() }));
}
