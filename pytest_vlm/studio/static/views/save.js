// Save as task: accept or correct an answer.
import { get, post, url } from "../parts/api.js";
import { asked, button, field, fill, h, key } from "../parts/dom.js";
import { stage } from "../parts/files.js";
import { filingFields } from "../parts/pickers.js";
import { scorePreview } from "../parts/preview.js";
import { problem, toast } from "../parts/states.js";

export async function saveDialog(question, media, answer, answers) {
  const filing = filingFields(await get("/api/project"));
  const expected = h("textarea", { rows: 3, required: true, autofocus: true, dir: "auto", onkeydown: submitOnEnter }, answer.draft);
  const read = () => ({
    ...question,
    ...filing.values(),
    expected: expected.value,
    draft: { candidate: answer.candidate, text: answer.draft },
  });
  const preview = scorePreview(read, answers);
  const trouble = h("div");
  const form = h(
    "form.desk",
    { oninput: preview.update, onsubmit: save },
    media.length > 0 && stage(media.flatMap(({ pictures }) => pictures), "The task's picture"),
    h(
      "div.stack",
      h("h2", "Save as task"),
      asked(answer.question, question.options),
      field("Right answer", expected),
      h("p.note", h("span.badge.warn", "draft"), ` by ${answer.candidate}. Check it, or type to replace it.`),
      filing.element,
      preview.element,
      trouble,
      h("div.row.end", button("Cancel", () => dialog.close(), "quiet"), h("button.primary", "Confirm and save", key("↵"))),
    ),
  );
  const dialog = h("dialog", { "aria-label": "Save as task", onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
  expected.select();

  async function save(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      const saved = await post("/api/tasks", { ...read(), confirmed: true });
      dialog.close();
      toast([`Saved ${saved.id} in ${saved.file}. `, h("a", { href: url`#/runs?new&file=${saved.file}` }, "Run it")]);
    } catch (error) {
      fill(trouble, problem(error.message));
    }
    form.ariaBusy = null;
  }
}

/** Enter confirms; Shift+Enter starts a line. A key held down confirms nothing unseen. */
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!event.repeat) event.target.form.requestSubmit();
}
