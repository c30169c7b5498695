// Several runs in one report.
import { h } from "../parts/dom.js";
import { reportFrame } from "../parts/frame.js";

export function compareView({ query }) {
  return h(
    "div.reader",
    h("header.wrap.strip", h("div.row", h("a", { href: "#/runs" }, "Runs"), h("span.muted", "/"), h("h1", query.getAll("run").join(" and ")))),
    h("div.grow", reportFrame(`/api/comparison?${query}`)),
  );
}
