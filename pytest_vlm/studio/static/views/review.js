// A blind review: grade one answer, or pick the better of two.
import { call, get, post, url } from "../parts/api.js";
import { asked, button, count, fill, h, heading, key, meter } from "../parts/dom.js";
import { stage } from "../parts/files.js";
import { action, empty, toast } from "../parts/states.js";

const MODES = { grade: "Grade each", pick: "Pick the better" };
const CHOICES = {
  grade: [[0, "Wrong", "bad"], [0.5, "Partly right", "warn"], [1, "Right", "good"]],
  pick: [["a", "A is better", "live"], ["tie", "Tie", "live"], ["b", "B is better", "live"]],
};

export async function reviewView({ signal, query, reload }, name) {
  const address = url`/api/reviews/${name}`;
  let review = await get(query.has("mode") ? address + url`?mode=${query.get("mode")}` : address, signal);
  if (review.finished) return finished(name, review);

  const { mode } = review;
  const [progress, desk] = [h("div.stack.tight"), h("div")];
  let item = null;
  let queue = Promise.resolve();
  // A key pressed before the next item shows is dropped: it can't be a verdict on that item.
  let busy = false;
  const inTurn = (work) => {
    if (busy) return queue;
    busy = true;
    return (queue = work().catch((error) => signal.aborted || toast(error.message, "bad")).finally(() => (busy = false)));
  };

  async function open(position) {
    const fetched = position === null ? null : await get(address + url`/${mode}/items/${position}`, signal);
    const focused = [...desk.querySelectorAll("button")].indexOf(document.activeElement);
    item = fetched;
    fill(
      progress,
      meter("Verdicts given", review.done, review.total),
      h("p.note", { role: "status" }, `${review.done} of ${review.total} judged. Each verdict is saved at once.`),
    );
    fill(desk, item ? sheet(item, review, judge, move) : allJudged());
    if (focused >= 0) (desk.querySelectorAll("button")[item ? focused : 0])?.focus();
  }

  const judge = (choice) => inTurn(async () => {
    review = await call("PUT", address + url`/${mode}/verdicts/${item.id}`, { choice });
    await open(review.next);
  });
  const move = (step) => inTurn(async () => {
    const position = (item?.position ?? review.total) + step;
    if (position >= 0 && position < review.total) await open(position);
  });

  async function finish() {
    await queue;
    await post(`${address}/finish`);
    await reload();
  }

  function allJudged() {
    if (!review.total) return empty("Nothing to judge", "No answer of this run came back without an error.");
    return empty("All judged", "Finishing reveals the candidates, and closes the review for good.", action("Finish and reveal", finish, "primary"), button("Look back", () => move(-1)));
  }

  function askToFinish() {
    if (!review.verdicts) return toast("Give at least one verdict first.", "bad");
    const dialog = h(
      "dialog.small",
      { "aria-label": "Finish the review", onclose: () => dialog.remove() },
      h(
        "div.stack",
        h("h2", "Finish the review?"),
        h("p", `You have judged ${review.done} of ${review.total}. Finishing reveals the candidates, and no verdict can be added or changed afterwards.`),
        h("div.row.end", button("Keep reviewing", () => dialog.close(), "quiet"), action("Finish and reveal", finish, "primary")),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  }

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const choice = CHOICES[mode][Number(event.key) - 1];
    if (choice && item && !event.repeat) judge(choice[0]);
    if (event.key === "ArrowLeft") move(-1);
    if (event.key === "ArrowRight") move(1);
  }, { signal });

  await open(review.next);
  const modes = review.modes.map((each) =>
    h("a", { href: url`#/review/${name}?mode=${each}`, "aria-current": each === mode && "true" }, MODES[each]));
  return h(
    "div.wrap.view",
    heading("Blind review", name, modes.length > 1 && h("nav.segments", { "aria-label": "Kind of review" }, modes), button("Finish…", askToFinish)),
    progress,
    desk,
  );
}

function sheet(item, review, judge, move) {
  const labelled = (label, text) => text && h("div", h("h3.note", label), h("div.said", { dir: "auto" }, text));
  const answers = item.answers.map((text, index) => {
    const label = item.answers.length > 1 ? `Answer ${"AB"[index]}` : "Answer";
    return h("div.answer", h("h3.note", label), h("div.said", { dir: "auto", tabindex: 0, role: "region", "aria-label": label }, text || h("em.muted", "The answer was empty.")));
  });
  const choices = CHOICES[review.mode].map(([choice, label, tone], index) => {
    const element = button([label, key(`${index + 1}`)], () => judge(choice), `choice.${tone}`);
    element.ariaPressed = item.choice === choice;
    element.ariaKeyShortcuts = index + 1;
    return element;
  });
  return h(
    "div.desk",
    item.pictures.length > 0 && stage(item.pictures, "The task's picture"),
    h(
      "div.card.stack",
      asked(item.prompt, item.options),
      item.pictures_missing && h("p.callout.warn", "Some of this task's pictures are neither in the run nor in a task folder."),
      labelled("Expected", item.expected),
      labelled("Rubric", item.rubric),
      h("div.answers", answers),
      h("div.choices", choices),
      h("div.row.apart", button([key("←"), "Back"], () => move(-1), "quiet"), h("span.note", `${item.position + 1} of ${review.total}`), button(["Next", key("→")], () => move(1), "quiet")),
    ),
  );
}

function finished(name, review) {
  return h("div.wrap.view", empty(
    "Review finished",
    `The report now shows your ${count(review.verdicts, "verdict")} by candidate, and how well the scorer agrees with you.`,
    h("a.button.primary", { href: url`#/runs/${name}`, "data-focus": true }, "Open the report"),
  ));
}
