// One candidate's answer, as it streams.
import { button, fill, h, series } from "./dom.js";
import { problem, spinner } from "./states.js";

export function answerCard(name, index, save) {
  const badges = h("div.row");
  const [doing, elapsed] = [h("span", "Waiting…"), h("span")];
  const status = h("p.note.working", spinner(), doing, elapsed);
  // A local model may say nothing for a long while, and a still spinner looks like a hang.
  const began = Date.now();
  const clock = setInterval(() => fill(elapsed, `${Math.round((Date.now() - began) / 1000)} s`), 1000);
  const text = h("div.said", { dir: "auto", tabindex: 0, role: "region", "aria-label": `The answer of ${name}`, hidden: true });
  const footer = h("div.stack.tight");
  const element = series(
    h("article.card.reply", { "aria-busy": "true" }, h("header", h("h2", h("span.swatch"), name), badges), h("div.stack.tight", text, status), footer),
    index,
  );

  function settle(...marks) {
    element.ariaBusy = null;
    clearInterval(clock);
    status.remove();
    fill(badges, marks);
  }

  const card = {
    element,
    answer: null,
    status: (event) => fill(doing, event.text),
    text(event) {
      const following = text.scrollTop + text.clientHeight >= text.scrollHeight - 8;
      text.hidden = false;
      text.append(event.text);
      if (following) text.scrollTop = text.scrollHeight;
      fill(doing, "Answering…");
    },
    finish(answer) {
      if (answer.error) return card.fail(answer.error, answer.status.replaceAll("_", " "));
      card.answer = answer;
      settle(h("span.badge", "unscored"), answer.warmth && h(`span.badge.${answer.cold ? "warn" : "good"}`, answer.warmth));
      text.hidden = false;
      fill(text, answer.response.trim() || h("em.muted", "The answer was empty."));
      fill(
        footer,
        answer.reasoning && h("details.more", h("summary", "Reasoning"), h("div.said.muted", { dir: "auto" }, answer.reasoning)),
        answer.notes.map((note) => h("p.callout.warn", note)),
        h("dl.measures", Object.entries(answer.figures).map(([label, value]) => h("div", h("dt", label), h("dd", value)))),
        button("Save as task", () => save(answer)),
      );
    },
    fail(message, kind = "failed") {
      if (!element.ariaBusy) return;
      settle(h("span.badge.bad", kind));
      text.after(problem(message));
    },
    stop() {
      if (element.ariaBusy) settle(h("span.badge.warn", "stopped"));
    },
  };
  return card;
}
