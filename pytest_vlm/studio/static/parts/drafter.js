// Uploads pictures and has their answers drafted, a few ahead of the person who confirms them.
import { ask, post } from "./api.js";
import { upload } from "./files.js";
import { forget } from "./tray.js";

// Each draft may cost money, so few are made that may never be looked at.
const AHEAD = 3;

/** A sheet gains `stored`, then `duplicate` or `answer`, or else `error`. */
export function drafter(job, files, changed) {
  const sheets = files.map((file) => ({ file, status: "Waiting…" }));
  const controller = new AbortController();
  const { signal } = controller;
  let position = 0;
  let working = false;

  async function store(sheet) {
    sheet.stored = await upload(sheet.file, job.project, signal);
    sheet.asked = { ...job.question, uploads: [sheet.stored.id] };
    sheet.duplicate = await post("/api/tasks/exists", { ...sheet.asked, file: job.filing.file }, signal);
  }

  async function draft(sheet) {
    const set = (values) => changed(Object.assign(sheet, values));
    set({ status: "Drafting…" });
    await ask({ ...sheet.asked, candidates: [job.candidate] }, {
      status: ({ text }) => set({ status: text }),
      answer: (answer) => set(answer.error ? { error: answer.error } : { answer }),
    }, signal);
  }

  function noting(sheet, work) {
    return work(sheet).catch((error) => (sheet.error = error.message)).then(() => signal.aborted || changed(sheet));
  }

  // A person may type faster than the model drafts, so a picture never waits for a draft.
  const stored = (sheet) => (sheet.storing ??= noting(sheet, store));

  async function work() {
    if (working) return;
    working = true;
    for (let sheet; !signal.aborted && (sheet = sheets.slice(position, position + 1 + AHEAD).find((each) => !each.begun)); ) {
      sheet.begun = true;
      await stored(sheet);
      if (!sheet.error && !sheet.duplicate) await noting(sheet, draft);
    }
    working = false;
  }

  return {
    sheets,
    reach(index) {
      position = index;
      stored(sheets[index]);
      work();
    },
    close() {
      controller.abort();
      sheets.filter((sheet) => sheet.stored).forEach((sheet) => forget(sheet.stored));
    },
  };
}
