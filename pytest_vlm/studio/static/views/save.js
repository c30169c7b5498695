// Save as task: accept or correct an answer.
import { get, post, url } from "../parts/api.js";
import { button, field, fill, h, key } from "../parts/dom.js";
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
    "form.stack",
    { oninput: preview.update, onsubmit: save },
    h("h2", "Save as task"),
    media.length > 0 && stage(media.map(({ pictures }) => pictures[0]), "The task's picture"),
    h("p.asked.lines", { dir: "auto" }, answer.question),
    field("Right answer", expected, `drafted by ${answer.candidate}: check it`),
    filing.element,
    preview.element,
    trouble,
    h("div.row.end", button("Cancel", () => dialog.close(), "quiet"), h("button.primary", "Confirm and save", key("↵"))),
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
