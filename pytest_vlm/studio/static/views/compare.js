// Several runs in one report.
import { get } from "../parts/api.js";
import { h } from "../parts/dom.js";
import { reportFrame } from "../parts/frame.js";

export async function compareView({ signal, query }) {
  const names = await get(`/api/comparison?${query}`, signal);
  return h(
    "div.reader",
    h("header.wrap.strip", h("div.row", h("a", { href: "#/runs" }, "Runs"), h("span.muted", "/"), h("h1", names.join(" and ")))),
    h("div.grow", reportFrame(`/api/comparison/report?${query}`)),
  );
}
