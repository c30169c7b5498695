// The router. A view is `async (visit, name) => element`; `visit.signal` aborts when it is left.
import { failed, loading } from "./parts/states.js";
import { compareView } from "./views/compare.js";
import { draftView } from "./views/draft.js";
import { methodView } from "./views/method.js";
import { reviewView } from "./views/review.js";
import { reviewsView } from "./views/reviews.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { tryView } from "./views/try.js";

const ROUTES = {
  try: { tab: "Try", view: tryView },
  draft: { tab: "Draft", view: draftView },
  runs: { tab: "Runs", view: runsView, named: runView },
  compare: { tab: "Runs", view: compareView },
  review: { tab: "Review", view: reviewsView, named: reviewView },
  method: { tab: "Method", view: methodView },
};
const main = document.querySelector("main");
let leaving = null;

async function show() {
  const first = !leaving;
  leaving?.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const address = new URL(location.hash.replace(/^#\/*/, "/"), location.origin);
  const [, section, name] = address.pathname.split("/");
  const route = Object.hasOwn(ROUTES, section) ? ROUTES[section] : ROUTES.try;
  for (const link of document.querySelectorAll(".topbar nav a")) {
    link.ariaCurrent = link.textContent === route.tab ? "page" : null;
  }
  document.title = `${route.tab} · pytest-vlm Studio`;
  document.querySelector("dialog")?.close();
  document.querySelector(".toasts").replaceChildren();
  main.replaceChildren(loading());

  const visit = { signal, query: address.searchParams, reload: show };
  let element;
  try {
    element = await (name && route.named ? route.named(visit, decodeURIComponent(name)) : route.view(visit));
  } catch (error) {
    element = failed(error, show);
  }
  if (signal.aborted) return;
  main.replaceChildren(element);
  scrollTo(0, 0);
  (element.querySelector("[data-focus]") ?? (first ? null : main))?.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
// A file dropped beside a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show();
