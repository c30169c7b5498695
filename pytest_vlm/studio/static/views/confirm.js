// Confirming drafts, one picture at a time, from the keyboard.
import { post, url } from "../parts/api.js";
import { asked, button, count, field, fill, h, heading, key, meter } from "../parts/dom.js";
import { drafter } from "../parts/drafter.js";
import { stage } from "../parts/files.js";
import { scorePreview } from "../parts/preview.js";
import { empty, loading, problem, spinner } from "../parts/states.js";
import { submitOnEnter } from "./save.js";

export function confirmDesk(element, job, files, leave) {
  const tally = { saved: 0, present: 0, skipped: [] };
  let position = -1;
  let current = null;
  const drafts = drafter(job, files, (sheet) => sheet === drafts.sheets[position] && current?.update());
  next();

  function next() {
    if (++position === files.length) return finish();
    const sheet = drafts.sheets[position];
    current = sheetForm(job, sheet, {
      saved: () => next(tally.saved++),
      present: () => next(tally.present++),
      skipped: () => next(tally.skipped.push(sheet.file)),
    });
    fill(
      element,
      heading(`Picture ${position + 1} of ${files.length}`, `${count(tally.saved, "task")} saved in ${job.filing.file}`, button("End here", finish)),
      meter("Pictures done", position, files.length),
      current.element,
    );
    drafts.reach(position);
    current.expected.focus();
    current.update();
  }

  function finish() {
    drafts.close();
    current = null;
    const left = [...tally.skipped, ...files.slice(position)];
    const account = [
      `They are in ${job.filing.file}.`,
      tally.present && `${count(tally.present, "picture")} had this question there already.`,
      left.length && `${count(left.length, "picture")} went unconfirmed and unsaved.`,
    ];
    fill(element, empty(
      `${count(tally.saved, "task")} saved`,
      account.slice(tally.saved ? 0 : 1).filter(Boolean).join(" "),
      tally.saved + tally.present > 0 && h("a.button.primary", { href: url`#/runs?new&file=${job.filing.file}` }, "Run them"),
      left.length > 0 && button("Go through the rest", () => confirmDesk(element, job, left, leave)),
      button("Draft more", leave),
    ));
    element.querySelector("a, button").focus();
  }
}

function sheetForm(job, sheet, done) {
  let typed = false;
  let drafted = false;
  const answers = [];
  const picture = h("div", h("div.stage", loading("Reading the file…")));
  const status = h("div", { role: "status" });
  const trouble = h("div");
  const expected = h("textarea", { rows: 4, dir: "auto", "data-focus": true, onkeydown: submitOnEnter, oninput: edited });
  const read = () => ({
    ...sheet.asked,
    ...job.filing,
    expected: expected.value,
    draft: drafted ? { candidate: job.candidate, text: sheet.answer.draft } : null,
  });
  const preview = scorePreview(read, answers);
  const { prompt, options } = job.question;
  const element = h(
    "form.desk",
    { onsubmit: save, onkeydown: (event) => event.key === "Escape" && !event.repeat && !event.isComposing && skip() },
    picture,
    h(
      "div.card.stack",
      h("p.note", sheet.file.name),
      asked(prompt || job.project.describe, options),
      field("Right answer", expected),
      status,
      h("div.row", h("button.primary", "Confirm", key("↵")), button(["Skip", key("Esc")], skip)),
      trouble,
      preview.element,
    ),
  );

  function edited() {
    typed = true;
    fill(trouble);
    preview.update();
  }

  function skip() {
    if (!element.ariaBusy) done.skipped();
  }

  function update() {
    if (sheet.duplicate) return done.present();
    if (sheet.stored && !picture.querySelector("img")) fill(picture, stage(sheet.stored.pictures, sheet.file.name));
    if (sheet.error) {
      if (!sheet.stored) fill(picture, h("div.stage", h("p.muted", "No picture to show")));
      return fill(status, problem(`${sheet.error}\n${sheet.asked ? "Type the answer yourself, or skip." : "Skip this one."}`));
    }
    if (!sheet.answer) return fill(status, h("p.note.working", spinner(), sheet.status));
    if (answers.length) return;
    answers.push(sheet.answer);
    drafted = !typed;
    if (drafted) {
      expected.value = sheet.answer.draft;
      expected.select();
    }
    fill(
      status,
      h("p.note", drafted ? [h("span.badge.warn", "draft"), ` by ${job.candidate}. Check it, or type to replace it.`] : `${job.candidate} said: ${sheet.answer.draft}`),
      sheet.answer.notes.map((note) => h("p.callout.warn", note)),
    );
    preview.update();
  }

  async function save(event) {
    event.preventDefault();
    if (element.ariaBusy || !sheet.asked || !expected.value.trim()) return;
    element.ariaBusy = "true";
    try {
      await post("/api/tasks", { ...read(), confirmed: true });
      if (element.parentNode) done.saved();
    } catch (error) {
      fill(trouble, problem(error.message));
    }
    element.ariaBusy = null;
  }

  return { element, expected, update };
}
