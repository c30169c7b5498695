// Getting files from the user to Studio.
import { post, url } from "./api.js";
import { h } from "./dom.js";

export const ACCEPT = "image/*,video/*,application/pdf,.heic,.heif,.mkv";

export function upload(file, project, signal) {
  if (file.size > project.max_upload_bytes) {
    return Promise.reject(new Error(`${file.name} is over the limit of ${project.max_upload_bytes / 2 ** 20} MiB.`));
  }
  return post(url`/api/uploads?name=${file.name}`, file, signal);
}

/** A button that opens the browser's file picker. */
export function fileButton(classes, content, take, settings = {}) {
  const input = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    accept: ACCEPT,
    ...settings,
    onchange() {
      take([...input.files]);
      input.value = "";
    },
  });
  return [h(`button.${classes}`, { type: "button", onclick: () => input.click() }, content), input];
}

/** Takes files and folders dropped anywhere on `element`, which has the class `over` meanwhile. */
export function acceptDrops(element, take) {
  element.addEventListener("dragover", (event) => element.classList.toggle("over", event.dataTransfer.types.includes("Files")));
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", async ({ dataTransfer }) => {
    element.classList.remove("over");
    const dropped = [...dataTransfer.items].filter((item) => item.kind === "file");
    const found = await Promise.all(dropped.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesUnder(entry) : item.getAsFile();
    }));
    if (dropped.length) take(found.flat());
  });
}

async function filesUnder(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
}

/** Pictures, large. Each opens in a tab of its own, at full size. */
export const stage = (pictures, alt) =>
  h("div.stage", pictures.map((src) => h("a", { href: src, target: "_blank", title: "Open at full size" }, h("img", { src, alt }))));
