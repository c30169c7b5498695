// Where a run stands.
import { h, meter, series } from "./dom.js";

const TONES = { starting: "live", running: "live", stopping: "warn", stopped: "warn", complete: "good", failed: "bad" };

export const isLive = (state) => ["starting", "running", "stopping"].includes(state);

export const stateBadge = (state) => h(`span.badge.${TONES[state]}`, state);

export function scoreList(run) {
  const scores = Object.entries(run.scores).map(([name, score], index) => series(h(
    "li",
    h(
      "span.who",
      h("span", h("span.swatch"), name),
      name === run.recommended && Object.keys(run.scores).length > 1 && h("span.badge.good", "recommended"),
      run.mocks.includes(name) && h("span.badge.warn", "says nothing of a model"),
    ),
    score !== null && [meter(`Score of ${name}`, score, 1), h("span.figure", score.toFixed(3))],
  ), index));
  return h("ul.scores", scores);
}
