// A run's attempts, counted as they come from its records.
import { count, fill, h, series } from "./dom.js";

const OUTCOMES = ["correct", "partial", "misformatted", "truncated", "unparsed", "refused", "wrong", "error", "unscored"];
const RECENT = 8;

export function progressBoard() {
  const counted = new Map();
  const bars = h("div.stack");
  const feed = h("ul.feed", { "aria-label": "Latest attempts" });
  const element = h("section.card.stack", { "aria-label": "Progress", hidden: true }, bars, feed);
  let planned = {};
  let recent = [];
  let due = false;

  function draw() {
    due = false;
    const tallies = new Map(Object.keys(planned).map((name) => [name, new Map()]));
    for (const { candidate, outcome } of counted.values()) {
      const tally = tallies.get(candidate);
      tally?.set(outcome, (tally.get(outcome) ?? 0) + 1);
    }
    element.hidden = !tallies.size;
    fill(bars, [...tallies].map(([name, tally], index) => series(bar(name, tally, planned[name]), index)));
    fill(feed, recent.toReversed().map((attempt) => h(
      "li",
      h(`span.badge.${attempt.outcome}`, attempt.status === "ok" ? attempt.outcome : attempt.status.replaceAll("_", " ")),
      h("code", { title: attempt.task_file }, attempt.task_id),
      h("small.muted", [attempt.candidate, attempt.phase !== "measure" && attempt.phase, !attempt.final && "retrying"].filter(Boolean).join(", ")),
    )));
  }

  function redraw() {
    if (!due) requestAnimationFrame(draw);
    due = true;
  }

  return {
    element,
    plan(counts) {
      planned = counts;
      redraw();
    },
    add(attempts) {
      for (const attempt of attempts.filter(({ phase, final }) => final && phase === "measure")) {
        counted.set(JSON.stringify([attempt.task_file, attempt.task_id, attempt.candidate, attempt.repetition]), attempt);
      }
      recent = [...recent, ...attempts.filter(({ phase }) => phase !== "warmup")].slice(-RECENT);
      redraw();
    },
  };
}

function bar(name, tally, total) {
  const present = OUTCOMES.filter((outcome) => tally.has(outcome));
  const done = present.reduce((sum, outcome) => sum + tally.get(outcome), 0);
  const parts = present.map((outcome) => {
    const part = h(`span.${outcome}`);
    part.style.width = `${(100 * tally.get(outcome)) / Math.max(total, done)}%`;
    return part;
  });
  return h(
    "div.stack.tight",
    h("div.row.apart", h("strong", h("span.swatch"), name), h("span.muted", `${done.toLocaleString("en")} of ${count(total, "answer")}`)),
    h("div.bar", { role: "progressbar", "aria-label": name, "aria-valuenow": done, "aria-valuemax": total }, parts),
    h("p.note", present.map((outcome) => `${tally.get(outcome)} ${outcome}`).join(" · ") || "No answer yet"),
  );
}
