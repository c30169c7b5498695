// One run: its progress while it goes, and its report once it has ended.
import { download, get, post, url } from "../parts/api.js";
import { field, fill, h } from "../parts/dom.js";
import { reportFrame } from "../parts/frame.js";
import { progressBoard } from "../parts/progress.js";
import { isLive, scoreList, stateBadge } from "../parts/standing.js";
import { action, loading, problem, toast } from "../parts/states.js";

export async function runView({ signal }, name) {
  const address = url`/api/runs/${name}`;
  const board = progressBoard();
  const [badge, actions, command, notes, report] = ["span", "div.row", "div", "div.stack", "div.grow"].map((tag) => h(tag));
  const offline = h("p.callout.warn", { role: "alert", hidden: true }, "Studio isn't answering. This page catches up when it is back.");
  const live = h("div.wrap.stack.live", offline, notes, board.element);
  const element = h(
    "div.reader",
    h("header.wrap.strip", h("div.row", h("a", { href: "#/runs" }, "Runs"), h("span.muted", "/"), h("h1", name), badge), actions, command),
    live,
    report,
  );
  let shown = null;
  let events = null;
  let lastEvent = 0;
  let refreshed = Promise.resolve();

  function follow() {
    events?.close();
    events = new EventSource(`${address}/events?after=${lastEvent}`);
    events.addEventListener("attempts", (event) => {
      lastEvent = event.lastEventId;
      board.add(JSON.parse(event.data));
    });
    events.addEventListener("state", (event) => refresh(JSON.parse(event.data)));
    events.onopen = () => (offline.hidden = true);
    events.onerror = () => (offline.hidden = false);
  }

  // In turn, so that a slow answer about an earlier state is never drawn over a later one.
  function refresh(state) {
    if (!isLive(state)) events.close();
    refreshed = refreshed.then(() => state !== shown && get(address, signal).then(draw, () => {}));
  }

  async function order(verb, body) {
    draw(await post(`${address}/${verb}`, body));
    follow();
  }

  // A spent budget would stop the run again at once, so it can be raised here.
  function resumeControls(run) {
    const budget = h("input", { type: "number", min: 0.0001, step: "any", placeholder: "No limit", value: run.budget ?? "" });
    const resume = () => budget.reportValidity() && order("resume", { budget: budget.valueAsNumber || null });
    return [
      run.budget !== null && field("Budget", budget, "USD, for the whole run"),
      action(run.state === "failed" ? "Try again" : "Resume", resume, "primary"),
    ];
  }

  function draw(run) {
    if (run.state === shown || signal.aborted) return;
    shown = run.state;
    const reported = ["complete", "stopped"].includes(run.state);
    const focused = actions.contains(document.activeElement);
    board.plan(run.planned);
    fill(badge, stateBadge(run.state));
    fill(
      actions,
      run.can_stop && action("Stop", () => order("stop")),
      ...(run.can_resume ? resumeControls(run) : []),
      reported && h("a.button", { href: url`#/review/${name}` }, "Review blind"),
      reported && exportMenu(address, run.exports),
    );
    fill(command, run.command && h("div.command", h("code", { tabindex: 0 }, run.command), action("Copy", () => copy(run.command), "quiet")));
    fill(
      notes,
      run.state === "starting" && loading("Starting pytest…"),
      run.state === "stopping" && h("p.callout.warn", "Stopping. Every finished answer is kept."),
      run.problem && (run.state === "failed" ? problem(run.problem) : h("p.callout.warn", run.problem)),
      run.output && h("details.card.more", h("summary", "What pytest printed"), h("pre", run.output)),
    );
    live.hidden = run.state === "complete";
    live.classList.toggle("ended", reported);
    fill(report, reported && reportFrame(`${address}/report`, run.state === "complete" && h("div.card", scoreList(run.headline))));
    if (focused) actions.querySelector("a, button")?.focus();
  }

  draw(await get(address, signal));
  if (shown !== "complete" && shown !== "failed") follow();
  signal.addEventListener("abort", () => events?.close());
  return element;
}

async function copy(text) {
  await navigator.clipboard.writeText(text);
  toast("Copied the command.");
}

function exportMenu(address, files) {
  const entries = files.map((file) => action(file, () => download(address + url`/exports/${file}`, file), "quiet"));
  const summary = h("summary.button", "Export");
  const menu = h("details.menu", {
    onfocusout: ({ relatedTarget }) => relatedTarget && !menu.contains(relatedTarget) && (menu.open = false),
    onkeydown({ key }) {
      if (key !== "Escape") return;
      menu.open = false;
      summary.focus();
    },
  }, summary, h("div.card", entries));
  return menu;
}
