// Elements are built, never parsed from strings, so that text from a model stays text.

/** h("a.button", { href, onclick }, "text", child). Null and false children are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const settings = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(settings)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const button = (label, onclick, classes = "") => h(`button.${classes}`, { type: "button", onclick }, label);

export const key = (name) => h("kbd", { "aria-hidden": "true" }, name);

export const field = (label, control, hint) =>
  h("label.field", h("span", label, hint && h("small", ` ${hint}`)), control);

export const heading = (title, text, ...actions) =>
  h("header.heading", h("div", h("h1", title), text && h("p.muted", text)), h("div.row", actions));

export const asked = (prompt, options) => [
  h("p.asked.lines", { dir: "auto" }, prompt),
  options.length > 0 && h("ol.options", options.map((option) => h("li", option))),
];

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const when = (time) =>
  time ? new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "";

/** Gives the element the colour that a report gives its nth candidate. */
export function series(element, index) {
  element.style.setProperty("--series", `var(--series-${index % 8})`);
  return element;
}

export function meter(label, done, total) {
  return h("progress", { "aria-label": label, value: done, max: Math.max(total, 1) });
}

/** What the user last chose, kept across visits. */
export const remembered = {
  get: (name, otherwise) => JSON.parse(localStorage.getItem(name)) ?? otherwise,
  set: (name, value) => localStorage.setItem(name, JSON.stringify(value)),
};
