// The media of the question being tried.
import { call, url } from "./api.js";
import { button, fill, h } from "./dom.js";
import { fileButton, upload } from "./files.js";
import { spinner, toast } from "./states.js";

export function mediaTray(project) {
  let held = [];
  const tiles = h("ul.tiles");
  const invitation = [
    h("span.plus", { "aria-hidden": "true" }, "+"),
    h("strong", "Add pictures, a video or a PDF"),
    h("small", "Drop, paste, or press to choose"),
  ];
  const [adder, input] = fileButton("dropzone", invitation, add);
  const element = h("div.tray", tiles, adder, input);

  function add(files) {
    const room = project.max_media - held.length;
    if (files.length > room) toast(`A question takes up to ${project.max_media} files. For a folder, use Draft.`, "bad");
    for (const file of files.slice(0, room)) {
      const entry = { name: file.name };
      entry.sent = upload(file, project).then(
        (stored) => Object.assign(entry, { stored }),
        (error) => {
          toast(error.message, "bad");
          held = held.filter((other) => other !== entry);
        },
      ).then(draw);
      held.push(entry);
    }
    draw();
  }

  function draw() {
    element.classList.toggle("filled", held.length > 0);
    fill(tiles, held.map((entry) => {
      const remove = button("×", () => {
        held = held.filter((other) => other !== entry);
        draw();
        adder.focus();
      }, "remove");
      remove.ariaLabel = `Remove ${entry.name}`;
      const picture = entry.stored ? h("img", { src: entry.stored.pictures[0], alt: "" }) : spinner();
      return h("li", h("div.tile", picture), h("small", entry.name), remove);
    }));
  }

  async function stored() {
    await Promise.all(held.map((entry) => entry.sent));
    return held.map((entry) => entry.stored).filter(Boolean);
  }

  function clear() {
    for (const entry of held) entry.sent.then(() => entry.stored && forget(entry.stored));
    held = [];
    draw();
  }

  return { element, add, stored, clear };
}

// If this fails, the file goes when Studio ends.
export const forget = (stored) => call("DELETE", url`/api/uploads/${stored.id}`).catch(() => {});
