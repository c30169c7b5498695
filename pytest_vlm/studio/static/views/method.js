// What is measured and what isn't: the text of the docs and of every report.
import { h, heading } from "../parts/dom.js";

export async function methodView() {
  // The policy forbids turning a string into elements, so the browser parses this as a document.
  const page = await new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("GET", "/api/method");
    request.responseType = "document";
    request.onloadend = () => (request.status === 200 ? resolve(request.response) : reject(new Error("Studio isn't answering.")));
    request.send();
  });
  return h(
    "div.wrap.view.narrow",
    heading("Method", "What is measured, and what isn't."),
    h("article.card.prose", [...page.body.childNodes]),
    h("p.note", "Studio's JSON API has an ", h("a", { href: "/openapi.json" }, "OpenAPI description"), "."),
  );
}
