// The project's runs, newest first.
import { get, post, url } from "../parts/api.js";
import { isLive, scoreList, stateBadge } from "../parts/standing.js";
import { button, count, fill, h, heading, when } from "../parts/dom.js";
import { empty, exampleButton } from "../parts/states.js";
import { startForm } from "./start.js";

const REFRESH_MS = 2000;

export async function runsView({ signal, query }) {
  let [runs, project] = await Promise.all([get("/api/runs", signal), get("/api/project", signal)]);
  const ticked = new Set();
  const form = startForm(project, query.get("file"));
  const list = h("div");
  const compare = button("Compare", () => {
    location.hash = `/compare?${new URLSearchParams([...ticked].map((name) => ["run", name]))}`;
  });
  const opener = button("New run", () => showForm(form.hidden), "primary");

  function showForm(shown) {
    form.hidden = !shown;
    opener.ariaExpanded = shown;
    opener.classList.toggle("primary", !shown);
    form.querySelector("input")?.toggleAttribute("data-focus", shown);
    if (shown) form.querySelector("input, a")?.focus();
  }

  function tick(name, on) {
    ticked[on ? "add" : "delete"](name);
    compare.disabled = ticked.size < 2;
    fill(compare, ticked.size < 2 ? "Tick two to compare" : `Compare ${ticked.size} runs`);
  }

  function draw() {
    compare.hidden = runs.length < 2;
    fill(list, runs.length
      ? h("ul.card.listing", runs.map((run) => row(run, ticked, tick)))
      : empty("No runs yet", `Runs in ${project.runs_folder}/ appear here, whether you start them here or with pytest.`, exampleButton()));
  }

  const timer = setInterval(async () => {
    if (!runs.some(({ state }) => isLive(state))) return;
    const fresh = await get("/api/runs", signal).catch(() => runs);
    if (JSON.stringify(fresh) !== JSON.stringify(runs)) draw((runs = fresh));
  }, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));

  // A large report takes a moment, so the likeliest one is built now, unless that would
  // take a core from a run that is being timed.
  if (!query.has("new") && runs[0]?.state === "complete" && !runs.some(({ state }) => isLive(state))) {
    post(url`/api/runs/${runs[0].name}/report`).catch(() => {});
  }
  showForm(query.has("new"));
  tick(null, false);
  draw();
  return h("div.wrap.view", heading("Runs", "Each is an ordinary pytest run, kept in a folder.", compare, opener), form, list);
}

function row(run, ticked, tick) {
  const box = h("input", {
    type: "checkbox",
    "aria-label": `Compare ${run.name}`,
    checked: ticked.has(run.name),
    disabled: !["complete", "stopped"].includes(run.state),
    onchange: () => tick(run.name, box.checked),
  });
  return h(
    "li",
    box,
    h(
      "div",
      h("div.row", h("a.title", { href: url`#/runs/${run.name}` }, run.name), stateBadge(run.state), run.gates_failed > 0 && h("span.badge.bad", `${count(run.gates_failed, "gate")} failed`)),
      h("p.note", run.problem ?? [when(run.created), run.tasks && count(run.tasks, "task")].filter(Boolean).join(" · ")),
    ),
    scoreList(run),
  );
}
