// Empty, loading and failed.
import { post, url } from "./api.js";
import { button, h } from "./dom.js";

export const spinner = () => h("span.spinner", { "aria-hidden": "true" });

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, spinner(), text);

export const empty = (title, text, ...actions) =>
  h("div.empty", h("h2", title), h("p.muted", text), h("div.row", actions));

export const problem = (message) => h("p.callout.bad.lines", { role: "alert" }, message);

export const failed = (error, retry) =>
  h("div.wrap.view", h("div.empty", h("h2", "That didn't work"), problem(error.message), button("Retry", retry)));

export function toast(content, tone = "good") {
  const note = h(`p.callout.toast.lines.${tone}`, content);
  document.querySelector(".toasts").replaceChildren(note);
  setTimeout(() => note.remove(), tone === "bad" ? 12_000 : 5000);
}

/** A button that ignores a second press while its work is under way, and says why it failed. */
export function action(label, work, classes) {
  const element = button(label, async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await work().catch((error) => toast(error.message, "bad"));
    element.ariaBusy = null;
  }, classes);
  return element;
}

export const exampleButton = (classes) =>
  action("Run the replayed example", async () => {
    location.hash = url`/runs/${(await post("/api/example")).name}`;
  }, classes);
