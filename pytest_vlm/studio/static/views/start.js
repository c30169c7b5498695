// The form that starts a run.
import { post, url } from "../parts/api.js";
import { field, fill, h } from "../parts/dom.js";
import { candidatePicker } from "../parts/pickers.js";
import { empty, exampleButton, problem } from "../parts/states.js";

export function startForm(project, wanted) {
  if (!project.task_files.length) {
    return empty("No task files yet", "Save a question as a task, or draft a folder of them.", h("a.button", { href: "#/try" }, "Try a picture"), h("a.button", { href: "#/draft" }, "Draft a folder"));
  }
  const files = project.task_files.map((value) => h("input", { type: "checkbox", value, checked: !wanted || value === wanted }));
  const candidates = candidatePicker(project, "checkbox");
  const fast = h("input", { type: "checkbox" });
  const review = h("input", { type: "checkbox" });
  const repetitions = h("input", { type: "number", min: 1, max: 100, value: 1, required: true });
  const sample = h("input", { type: "number", min: 1, placeholder: "All tasks" });
  const budget = h("input", { type: "number", min: 0.0001, step: "any", placeholder: "No limit" });
  const trouble = h("div");
  const toggle = (input, label, text) => h("label.toggle", input, h("span", h("strong", label), h("small.muted", ` ${text}`)));

  async function start(event) {
    event.preventDefault();
    const order = {
      task_files: files.filter((input) => input.checked).map((input) => input.value),
      candidates: candidates.values(),
      fast: fast.checked,
      review: review.checked,
      repetitions: repetitions.valueAsNumber,
      sample: sample.valueAsNumber || null,
      budget: budget.valueAsNumber || null,
    };
    try {
      if (!order.task_files.length || !order.candidates.length) throw new Error("Choose at least one task file and one candidate.");
      location.hash = url`/runs/${(await post("/api/runs", order)).name}`;
    } catch (error) {
      fill(trouble, problem(error.message));
    }
  }

  return h(
    "form.card.stack",
    { onsubmit: start, "aria-label": "New run" },
    h("fieldset", h("legend", "Task files"), h("div.row", files.map((input) => h("label.chip", input, h("span", input.value))))),
    candidates.element,
    h("div.fields", field("Repetitions", repetitions), field("Pilot sample", sample), field("Budget", budget, "USD")),
    h(
      "div.stack.tight",
      toggle(fast, "Fast", "Scores as soon as possible, without isolated timings."),
      toggle(review, "Hold for review", "No recommendation until a blind review is finished."),
    ),
    trouble,
    h("div.row", h("button.primary", "Start run"), exampleButton("quiet")),
  );
}
