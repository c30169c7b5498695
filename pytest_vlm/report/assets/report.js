// The theme switch and the task explorer. Data reaches the page through textContent only.
"use strict";

const PAGE_SIZE = 10;
const byId = (id) => document.getElementById(id);
const { candidates, tasks, texts, pictures } = JSON.parse(byId("explorer-data").textContent);
const form = byId("filters");
let matching = tasks;
let start = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function inSeries(made, candidate) {
  made.style.setProperty("--series", `var(--series-${candidates[candidate].series})`);
  return made;
}

function boxView([left, top, right, bottom], className, title) {
  const box = element("span", className);
  box.title = title;
  box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  return box;
}

function picturesView(task) {
  const views = (task.pictures ?? []).map((index) => {
    const image = new Image();
    image.src = pictures[index];
    image.alt = "";
    return element("span", "picture", image);
  });
  if (!views.length) return null;
  for (const { box, candidate } of task.answers) {
    if (box) views[0].append(inSeries(boxView(box, "box", candidates[candidate].name), candidate));
  }
  if (task.box) views[0].append(boxView(task.box, "box expected", "expected"));
  const button = element("button", "pictures", ...views);
  button.ariaLabel = `Enlarge the pictures of ${task.id}`;
  button.ariaPressed = "false";
  button.onclick = () => (button.ariaPressed = String(button.ariaPressed === "false"));
  return button;
}

function answerView(answer) {
  const swatch = inSeries(element("span", "swatch"), answer.candidate);
  const badge = element("span", `badge ${answer.outcome}`, answer.outcome);
  return element(
    "div", "answer",
    element("h4", "", swatch, candidates[answer.candidate].name),
    element("div", "row", badge, element("span", "note", answer.figures)),
    answer.text ? element("pre", "said", answer.text) : element("p", "note", "(no answer)"),
    answer.diff && element("ul", "diff", ...answer.diff.map((line) => element("li", "", line))),
    ...(answer.notes ?? []).map((index) => element("p", "note", texts[index])),
  );
}

function taskView(task) {
  const facts = [
    ["Prompt", texts[task.prompt], "div"],
    ["Expected", texts[task.expected], "pre"],
  ].flatMap(([label, text, tag]) =>
    text ? [element("dt", "", label), element("dd", "", element(tag, "said", text))] : [],
  );
  const source = [texts[task.file], task.media, task.box && task.pictures && "dashed box: expected"];
  const answers = element("div", "answers", ...task.answers.map(answerView));
  const many = task.answers.length > 3; // they then take the card's whole width
  return element(
    "article", "card task",
    picturesView(task),
    element(
      "div", "stack",
      element(
        "div", "row",
        element("h3", "", task.id),
        ...(task.tags ?? []).map((tag) => element("span", "badge", tag)),
        task.suspect && element("span", "badge warn", "likely wrong label"),
      ),
      element("dl", "facts", ...facts),
      !many && answers,
      element("p", "note", source.filter(Boolean).join(" · ")),
    ),
    many && answers,
  );
}

function searchable(task) {
  const parts = [`${texts[task.file]}::${task.id}`, task.media, texts[task.prompt], texts[task.expected]];
  task.searchable ??= parts.concat(task.answers.map(({ text }) => text)).join("\n").toLowerCase();
  return task.searchable;
}

function applyFilters() {
  const { text, tag, outcome, candidate, disagree, suspect, blind } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (answer) =>
    (!candidate || answer.candidate === Number(candidate)) &&
    (!outcome || (outcome === "missed" ? answer.missed : answer.outcome === outcome));
  matching = tasks.filter(
    (task) =>
      (!tag || task.tags?.includes(tag)) &&
      (!disagree || task.disagree) &&
      (!suspect || task.suspect) &&
      (!blind || task.blind) &&
      (!(outcome || candidate) || task.answers.some(fits)) &&
      words.every((word) => searchable(task).includes(word)),
  );
  showPage(0);
}

function showPage(first) {
  start = first;
  const shown = matching.slice(start, start + PAGE_SIZE);
  const [from, to, total] = [start + 1, start + shown.length, matching.length].map((n) => n.toLocaleString("en"));
  byId("task-list").replaceChildren(...shown.map(taskView));
  byId("task-count").textContent = shown.length ? `${from}–${to} of ${total}` : "No task matches.";
  for (const button of document.querySelectorAll("[data-step]")) {
    const next = start + button.dataset.step * PAGE_SIZE;
    button.disabled = next < 0 || next >= matching.length;
    button.hidden = matching.length <= PAGE_SIZE;
  }
}

form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
for (const button of document.querySelectorAll("[data-step]")) {
  button.onclick = () => {
    showPage(start + button.dataset.step * PAGE_SIZE);
    if (button.disabled || button.closest(".below")) {
      byId("task-count").focus();
      form.scrollIntoView();
    }
  };
}
byId("show-suspects")?.addEventListener("click", () => {
  form.reset();
  form.elements.suspect.checked = true;
  applyFilters();
});
byId("theme").onclick = () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
};
applyFilters();
