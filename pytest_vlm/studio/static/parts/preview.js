// How answers would score against the one being typed.
import { post } from "./api.js";
import { fill, h } from "./dom.js";

const isDraft = (task, answer) => task.draft?.candidate === answer.candidate && task.draft.text === task.expected.trim();

/** `read()` gives the task so far. `answers` are the candidates' replies to score against it. */
export function scorePreview(read, answers) {
  const element = h("div.preview", { "aria-live": "polite" });
  let timer, pending;

  async function refresh() {
    if (!element.isConnected) return;
    const task = read();
    if (!task.expected.trim()) return fill(element, h("p.note", "Type the right answer to see how it scores."));
    const { signal } = (pending = new AbortController());
    try {
      const responses = answers.map((answer) => answer.response);
      const preview = await post("/api/tasks/preview", { ...task, responses }, signal);
      fill(
        element,
        preview.duplicate && h("p.callout.warn", `${task.file} already asks this about these pictures.`),
        // A green "correct" for a draft scored against itself would vouch for it.
        preview.scores.map((score, index) => !(score.value === 1 && isDraft(task, answers[index])) && h(
          "p.scored",
          h(`span.badge.${score.outcome}`, score.outcome),
          h("span", `${answers[index].candidate} would score `, h("strong", `${+score.value.toFixed(2)}`)),
          h("small.muted", [score.reason, score.hint].filter(Boolean).join(" ")),
        )),
        h("details.more", h("summary", `Scored as ${preview.type}. Show the task line`), h("pre", preview.line)),
      );
    } catch (error) {
      if (!signal.aborted) fill(element, h("p.callout.warn.lines", error.message));
    }
  }

  function update() {
    clearTimeout(timer);
    pending?.abort();
    timer = setTimeout(refresh, 120);
  }
  update();
  return { element, update };
}
