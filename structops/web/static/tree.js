// The tree of values. The server gives every row that is in view, so drawing it again is all that any change takes.

import { call } from "./api.js";
import { activate, fillView, shown } from "./controls.js";
import { add, duplicate, remove, select } from "./details.js";
import { byId, faint, fill, h, pager } from "./dom.js";
import { state } from "./state.js";

export async function drawTree() {
  const { name } = state;
  const rows = await call("tree", { file: name, opened: Object.fromEntries(state.opened) });
  if (name !== state.name || state.view !== "values") return;
  const view = byId("view");
  const hadFocus = view.contains(document.activeElement) || document.activeElement === document.body;
  const heading = h(
    "div",
    { className: "row heading", "aria-hidden": true },
    h("span", {}, "Name"),
    h("span", {}, "Value"),
    h("span", { className: "type" }, "Type"),
  );
  const tree = h(
    "div",
    { role: "tree", "aria-label": "Values" },
    ...rows.map((row) => ("pager" in row ? pagerRow(row) : valueRow(row))),
  );
  const isTyping = fillView(
    heading,
    rows.length
      ? tree
      : h("div", { className: "message" }, faint("This file has no values that can be shown. See Info.")),
  );
  const current = /** @type {HTMLElement | null} */ (
    tree.querySelector("[aria-selected=true]") ?? tree.firstElementChild
  );
  if (current) current.tabIndex = 0;
  if (hadFocus && !isTyping && current?.ariaSelected === "true") current.focus({ preventScroll: true });
}

export function scrollToSelected() {
  const row = byId("view").querySelector("[aria-selected=true]");
  const [box, view] = [row?.getBoundingClientRect(), byId("view").getBoundingClientRect()];
  if (box && (box.top < view.top + 30 || box.bottom > view.bottom)) row?.scrollIntoView({ block: "center" });
}

/** @param {Pager} row */
function pagerRow(row) {
  const element = h("div", { className: "row pager", role: "treeitem", "aria-level": row.depth, "--depth": row.depth });
  element.dataset.pager = row.pager;
  return fill(
    element,
    pager(row, async (start) => {
      state.opened.set(row.pager, start);
      await drawTree();
      const again = [...document.querySelectorAll(".pager")].find(
        (one) => one.getAttribute("data-pager") === row.pager,
      );
      /** @type {HTMLElement | undefined} */ (
        again?.querySelectorAll("button:enabled")[start > row.start && start + row.size < row.count ? 1 : 0]
      )?.focus();
    }),
  );
}

/** @param {Row} row */
function valueRow(row) {
  const isOpen = state.opened.has(row.path);
  const toggle = () => {
    if (!row.opens) return;
    if (!state.opened.delete(row.path)) state.opened.set(row.path, 0);
    drawTree();
  };
  const element = h(
    "div",
    {
      className: row.edited ? "row edited" : "row",
      role: "treeitem",
      tabIndex: -1,
      "aria-level": row.depth,
      "aria-expanded": row.opens ? isOpen : null,
      "aria-selected": row.path === state.path,
      "data-path": row.path,
      "--depth": row.depth,
    },
    h("span", { className: "name", title: row.name, onclick: toggle }, h("span", { className: "twisty" }), row.name),
    h("div", { className: "value" }, shown(row, row.name)),
    h("span", { className: "type", title: row.type }, row.type),
  );
  element.addEventListener("focusin", () => {
    for (const other of element.parentElement?.querySelectorAll("[tabindex='0']") ?? []) {
      Object.assign(other, { tabIndex: -1, ariaSelected: "false" });
    }
    Object.assign(element, { tabIndex: 0, ariaSelected: "true" });
    if (state.path !== row.path) select(row.path);
  });
  element.onkeydown = (event) => {
    const all = /** @type {HTMLElement[]} */ ([...(element.parentElement?.querySelectorAll("[data-path]") ?? [])]);
    const at = all.indexOf(element);
    const focus = (/** @type {number} */ to) => all[Math.max(0, Math.min(all.length - 1, to))]?.focus();
    const parent = () => all.findLast((one, to) => to < at && Number(one.ariaLevel) < row.depth)?.focus();
    const change = () => activate(element);
    const action = {
      ArrowDown: () => focus(at + 1),
      ArrowUp: () => focus(at - 1),
      PageDown: () => focus(at + 20),
      PageUp: () => focus(at - 20),
      Home: () => focus(0),
      End: () => focus(all.length),
      ArrowRight: isOpen ? () => focus(at + 1) : toggle,
      ArrowLeft: isOpen && row.opens ? toggle : parent,
      Enter: row.control ? change : toggle,
      F2: change,
      " ": row.control === "checkbox" ? change : toggle,
      Insert: () => add(row.path),
      Delete: () => remove(row.path),
      "Ctrl+d": () => duplicate(row.path),
    }[(event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key];
    if (!action || event.altKey || event.target !== element) return;
    event.preventDefault();
    action();
  };
  return element;
}
