// Draft: choose a folder of pictures, one question, and the candidate that drafts the answers.
import { get } from "../parts/api.js";
import { count, fill, h, heading } from "../parts/dom.js";
import { acceptDrops, fileButton } from "../parts/files.js";
import { candidatePicker, filingFields, questionFields } from "../parts/pickers.js";
import { toast } from "../parts/states.js";
import { confirmDesk } from "./confirm.js";

const MEDIA = /^(image|video)\/|^application\/pdf$/;
const UNTYPED_MEDIA = /\.(heic|heif|avif|tiff?|webp|mkv)$/i;
const isMedia = (file) => !/(^|\/)\./.test(path(file)) && (MEDIA.test(file.type) || UNTYPED_MEDIA.test(file.name));
const path = (file) => file.webkitRelativePath || file.name;

// Built once, so that the user's place in a folder outlasts a look at another view.
let kept;

export async function draftView({ signal }) {
  kept ??= build(await get("/api/project", signal));
  return kept;
}

function build(project) {
  let files = [];
  const element = h("div.wrap.view");
  const question = questionFields("What is the total on this receipt?");
  const drafter = candidatePicker(project, "radio", "Drafted by");
  const filing = filingFields(project);
  const chosen = h("strong", "Drop a folder of pictures");
  const passedOver = h("small", "They are copied beside the task file as you confirm them");
  const zone = h(
    "div.dropzone",
    h("span.plus", { "aria-hidden": "true" }, "+"),
    h("div.stack.tight", { role: "status" }, chosen, passedOver),
    h("div.row", fileButton("", "Choose a folder", take, { webkitdirectory: true }), fileButton("quiet", "Choose files", take)),
  );
  const form = h(
    "form.card.composer",
    { onsubmit: start },
    zone,
    h("div.stack", question.element, drafter.element, filing.element, h("div.row", h("button.primary", "Start drafting"))),
  );
  acceptDrops(form, take);
  setUp();
  return element;

  function take(offered) {
    files = offered.filter(isMedia).sort((a, b) => path(a).localeCompare(path(b), undefined, { numeric: true }));
    const others = offered.length - files.length;
    fill(chosen, files.length ? `${count(files.length, "picture")} chosen` : "No pictures there");
    fill(passedOver, others > 0 && `${count(others, "other file")} left out`);
    if (files.length) question.prompt.focus();
  }

  function setUp() {
    fill(element, heading("Draft a folder", "A candidate drafts each answer, and you confirm or correct it. Only what you confirm is saved."), form);
    question.prompt.focus();
  }

  function start(event) {
    event.preventDefault();
    if (!files.length) return toast("Choose a folder of pictures first.", "bad");
    const job = { project, question: question.values(), filing: filing.values(), candidate: drafter.values()[0] };
    confirmDesk(element, job, files, setUp);
  }
}
