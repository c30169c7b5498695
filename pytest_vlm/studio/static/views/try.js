// Try: one question, several candidates, answers side by side.
import { answerCard } from "../parts/answer.js";
import { ask, get } from "../parts/api.js";
import { button, fill, h, heading, key } from "../parts/dom.js";
import { acceptDrops } from "../parts/files.js";
import { candidatePicker, questionFields } from "../parts/pickers.js";
import { empty, exampleButton, toast } from "../parts/states.js";
import { mediaTray } from "../parts/tray.js";
import { saveDialog } from "./save.js";

// Built once, so that the form and its answers outlast a look at another view.
let kept;

export async function tryView({ signal }) {
  kept ??= build(await get("/api/project", signal));
  document.addEventListener("paste", kept.onPaste, { signal });
  document.addEventListener("keydown", kept.onKey, { signal });
  return kept.element;
}

function build(project) {
  const tray = mediaTray(project);
  const question = questionFields("Ask about it, or leave this empty for a description");
  const candidates = candidatePicker(project, "checkbox");
  const replies = h("section.stack", { "aria-label": "Answers" });
  const askButton = h("button.primary", "Ask", key(/Mac|iP/.test(navigator.platform) ? "⌘ ↵" : "Ctrl ↵"));
  const stopButton = button(["Stop", key("Esc")], stop);
  let asking = null;

  question.prompt.dataset.focus = "";
  const form = h(
    "form.card.composer",
    { onsubmit: submit },
    tray.element,
    h("div.stack", question.element, candidates.element, h("div.row", askButton, stopButton, button("Clear", clear, "quiet"))),
  );
  const element = h(
    "div.wrap.view",
    heading("Try a picture", "Ask a few candidates the same question, and keep the good questions as tasks."),
    form,
    replies,
  );
  acceptDrops(element, tray.add);
  clear();

  async function submit(event) {
    event.preventDefault();
    const media = await tray.stored();
    const asked = { ...question.values(), uploads: media.map(({ id }) => id) };
    const names = candidates.values();
    if (!names.length) return toast("Choose at least one candidate.", "bad");
    if (!media.length && !asked.prompt) return toast("Add a picture or type a question first.", "bad");

    stop();
    const controller = (asking = new AbortController());
    const save = (answer) =>
      saveDialog(asked, media, answer, [...cards.values()].map((card) => card.answer).filter(Boolean))
        .catch((error) => toast(error.message, "bad"));
    const cards = new Map(names.map((name, index) => [name, answerCard(name, index, save)]));
    fill(
      replies,
      h("div.replies", [...cards.values()].map((card) => card.element)),
      h("p.note", "One unscored request each, and not recorded. For figures to rely on, ", h("a", { href: "#/runs?new" }, "start a run"), "."),
    );
    stopButton.hidden = false;
    replies.scrollIntoView({ block: "nearest" });
    const to = (method) => (update) => cards.get(update.candidate)[method](update);
    try {
      await ask({ ...asked, candidates: names }, { status: to("status"), text: to("text"), answer: to("finish") }, controller.signal);
    } catch (error) {
      if (!controller.signal.aborted) cards.forEach((card) => card.fail(error.message));
    }
    cards.forEach((card) => card.stop());
    if (asking === controller) stop();
  }

  function stop() {
    asking?.abort();
    asking = null;
    if (document.activeElement === stopButton) askButton.focus();
    stopButton.hidden = true;
  }

  function clear() {
    stop();
    tray.clear();
    question.clear();
    fill(replies, empty("Answers appear here", "No model or key yet? See what a finished comparison looks like.", exampleButton()));
    question.prompt.focus();
  }

  const inDialog = (event) => event.target.closest?.("dialog");
  return {
    element,
    onPaste(event) {
      if (inDialog(event) || !event.clipboardData.files.length) return;
      event.preventDefault();
      tray.add([...event.clipboardData.files]);
    },
    onKey(event) {
      if (inDialog(event) || event.repeat) return;
      if (event.key === "Escape") stop();
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    },
  };
}
