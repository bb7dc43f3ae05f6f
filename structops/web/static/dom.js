// Making elements. Text goes in only as text nodes, never as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * A name with a dash, or `role`, is an attribute. Any other is a property.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]> & {[name: `${string}-${string}`]: unknown}} [props]
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || value === null) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (name.includes("-") || name === "role") element.setAttribute(name, String(value));
    else Reflect.set(element, name, value);
  }
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} label @param {() => unknown} onclick */
export const button = (label, onclick, className = "") => h("button", { type: "button", className, onclick }, label);

/** @param {Child[]} children */
export const faint = (...children) => h("p", { className: "faint" }, ...children);

/** @param {number} count @param {string} noun */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log10(size || 1) / 3));
  return power ? `${(size / 1000 ** power).toFixed(1)} ${"kMG"[power - 1]}B` : `${size} B`;
}

/**
 * @param {string} className
 * @param {string[]} headings
 * @param {Child[][]} rows Each has cells, or what goes into them.
 */
export function table(className, headings, rows) {
  const cell = (/** @type {Child} */ one) => (one instanceof HTMLTableCellElement ? one : h("td", {}, one));
  const head = headings.length > 0 && h("thead", {}, h("tr", {}, ...headings.map((one) => h("th", {}, one))));
  return h("table", { className }, head, h("tbody", {}, ...rows.map((row) => h("tr", {}, ...row.map(cell)))));
}

/**
 * Moves through something long. Positions count from 0, as in a path.
 * @param {{start: number, size: number, count: number}} page
 * @param {(start: number) => unknown} go
 */
export function pager({ start, size, count }, go) {
  const last = Math.min(start + size, count) - 1;
  const input = h("input", { type: "number", min: "0", placeholder: "Go to", "aria-label": "Go to position" });
  input.onchange = () => input.value && go(Math.max(0, Math.min(count - 1, Math.floor(input.valueAsNumber))));
  return h(
    "div",
    { className: "pages" },
    h("button", { type: "button", disabled: !start, onclick: () => go(start - size) }, "Previous"),
    h("button", { type: "button", disabled: last >= count - 1, onclick: () => go(start + size) }, "Next"),
    `${start.toLocaleString("en")} to ${last.toLocaleString("en")} of ${count.toLocaleString("en")}`,
    input,
  );
}

/** A success goes away by itself. Anything else stays until it is dismissed. @param {string} text */
export function notice(text, sort = "note") {
  const holder = byId("notices");
  for (const old of holder.children) if (old.firstChild?.textContent === text) old.remove();
  const dismiss = h("button", { type: "button", className: "quiet", "aria-label": "Dismiss" }, "×");
  const role = sort === "failure" ? "alert" : null;
  const element = h("div", { className: `notice ${sort}`, role }, h("span", {}, text), dismiss);
  dismiss.onclick = () => element.remove();
  holder.append(element);
  if (sort === "success") setTimeout(() => element.remove(), 8000);
}

/** @param {string} text @param {string} what */
export async function copy(text, what) {
  await navigator.clipboard.writeText(text);
  notice(`Copied ${what}.`, "success");
}
