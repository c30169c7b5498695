// The runs that can be reviewed. Like the review itself, it asks for no candidate's name.
import { get, url } from "../parts/api.js";
import { count, h, heading, when } from "../parts/dom.js";
import { empty } from "../parts/states.js";

export async function reviewsView({ signal }) {
  const runs = await get("/api/reviews", signal);
  const rows = runs.map((run) => h(
    "li",
    h(
      "div",
      h("div.row", h("a.title", { href: url`#/review/${run.name}` }, run.name), badge(run)),
      h("p.note", `${when(run.created)} · ${count(run.candidates, "candidate")}`),
    ),
  ));
  return h(
    "div.wrap.view",
    heading("Blind review", "Grade answers without knowing whose they are, and learn how far the scorer agrees with you."),
    rows.length
      ? h("ul.card.listing.plain", rows)
      : empty("Nothing to review yet", "A run can be reviewed once it has ended.", h("a.button", { href: "#/runs?new" }, "Start a run")),
  );
}

function badge({ finished, started, held }) {
  if (finished) return h("span.badge.good", "reviewed");
  if (started) return h("span.badge.live", "under way");
  return held && h("span.badge.warn", "waiting for review");
}
