// The controls that several views share.
import { field, fill, h, remembered } from "./dom.js";

/** Chips for the candidates. `kind` is "checkbox", or "radio" to choose one. */
export function candidatePicker(project, kind, legend = "Candidates") {
  const usable = project.candidates.filter((candidate) => !candidate.unavailable).map(({ name }) => name);
  let chosen = remembered.get(`candidates.${kind}`, []).filter((name) => usable.includes(name));
  // A preset downloads weights, so it is never chosen for the user.
  if (!chosen.length) chosen = [project.candidates.find((each) => !each.preset && !each.unavailable).name];
  const inputs = [];
  const chips = project.candidates.map(({ name, kind: label, unavailable }) => {
    const input = h("input", { type: kind, name: "candidate", value: name, checked: chosen.includes(name), disabled: !!unavailable });
    inputs.push(input);
    return h("label.chip", input, h("span", name), h("small", label));
  });
  const values = () => inputs.filter((input) => input.checked).map((input) => input.value);
  const reason = project.candidates.find((candidate) => candidate.unavailable)?.unavailable;
  const element = h(
    "fieldset",
    { onchange: () => remembered.set(`candidates.${kind}`, values()) },
    h("legend", legend),
    h("div.row", chips),
    reason && h("p.note", reason),
  );
  return { element, values };
}

export function questionFields(placeholder) {
  const prompt = h("textarea", { rows: 3, placeholder, dir: "auto" });
  const options = h("textarea", { rows: 3, placeholder: "One a line", "aria-label": "Options", dir: "auto" });
  const choices = h("details.more", h("summary", "Make it multiple choice"), options);
  return {
    prompt,
    element: h("div.stack.tight", field("Question", prompt), choices),
    values: () => ({
      prompt: prompt.value.trim(),
      options: choices.open ? options.value.split("\n").map((line) => line.trim()).filter(Boolean) : [],
    }),
    clear() {
      prompt.value = options.value = "";
      choices.open = false;
    },
  };
}

const SCORINGS = {
  auto: "Follow the answer",
  exact: "Exact text",
  numeric: "A number",
  keywords: "Keywords, comma-separated",
  anls: "Nearly exact text (ANLS)",
  cer: "Transcription (CER)",
  json: "JSON fields",
};
let lists = 0;

/** Where a task goes, and how it is scored. */
export function filingFields(project) {
  const folder = project.task_folders[0] ?? "tasks";
  const known = h("datalist", { id: `task-files-${++lists}` });
  const last = remembered.get("file");
  const file = h("input", {
    value: project.task_files.includes(last) ? last : `${folder}/studio.jsonl`.replace(/^\.\//, ""),
    list: known.id,
    required: true,
    spellcheck: "false",
    onchange: () => remembered.set("file", file.value.trim()),
  });
  fill(known, project.task_files.map((value) => h("option", { value })));
  const scoring = h("select", Object.entries(SCORINGS).map(([value, label]) => h("option", { value }, label)));
  const tags = h("input", { placeholder: "ocr, receipts" });
  return {
    element: h("div.fields", field("Scoring", scoring), field("Tags", tags), field("Task file", file), known),
    values: () => ({
      scoring: scoring.value,
      tags: tags.value.split(",").map((tag) => tag.trim()).filter(Boolean),
      file: file.value.trim(),
    }),
  };
}
