// An array, a map or a DataTable as a table.

import { call } from "./api.js";
import { activate, fillView, offer, shown } from "./controls.js";
import { add, drawDetails, duplicate, placeAt, remove } from "./details.js";
import { textBox } from "./dialog.js";
import { button, byId, counted, faint, fill, h, pager } from "./dom.js";
import { baseName, linkTo, state } from "./state.js";

const fresh = (of = "") => ({ of, start: 0, row: 0, column: 0, view: { sort: "", descending: false, filter: "" } });
let grid = fresh();
let wanted = "";

/** The next drawing selects the row that has this path, if it is in view. @param {string} path */
export function selectRow(path) {
  wanted = state.view === "grid" ? path : "";
}

/** @param {string | null} path The container. */
export async function drawGrid(path) {
  const holder = byId("view");
  if (path === null) {
    const advice =
      "Select an array, a map or a table's $rows under Values, and it is shown here with a row for each element.";
    fill(holder, h("div", { className: "message" }, h("h2", {}, "Nothing to show as a grid"), faint(advice)));
    return;
  }
  if (grid.of !== `${state.name}\0${path}`) grid = fresh(`${state.name}\0${path}`);
  const { view } = grid;
  const page = await call("grid", { file: state.name, path, view, start: grid.start });
  if (state.view !== "grid") return;
  /** @param {Partial<typeof view>} change */
  const redraw = (change, start = 0) => {
    Object.assign(view, change);
    grid.start = start;
    drawGrid(path);
  };
  const filter = h("input", {
    type: "search",
    value: view.filter,
    placeholder: "Filter rows, then Enter",
    "aria-label": "Filter rows",
  });
  filter.onchange = () => redraw({ filter: filter.value });
  filter.oninput = () => !filter.value && view.filter && redraw({ filter: "" });
  const bar = h(
    "div",
    { className: "bar" },
    filter,
    faint(
      page.count < page.total
        ? `${page.count.toLocaleString("en")} of ${counted(page.total, "row")}`
        : counted(page.total, "row"),
    ),
    page.count > page.size && pager(page, (start) => redraw({}, start)),
    h("span", { className: "spacer" }),
    button("Export CSV", () => exportCsv(path)),
  );
  const headings = page.columns.map((name) => {
    const [, way, last] = /^(.*\.)?(.*)$/s.exec(name) ?? [];
    const sort = () => redraw({ sort: name, descending: view.sort === name && !view.descending });
    const order = view.sort === name ? (view.descending ? "descending" : "ascending") : null;
    const label = h(
      "button",
      { type: "button", title: `Sort by ${name}`, onclick: sort },
      way && h("small", {}, way),
      last,
    );
    return h("th", { scope: "col", "aria-sort": order }, label);
  });
  const body = h("tbody", {}, ...page.rows.map((row, at) => gridRow(row, at, page.columns)));
  const head = h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "#"), ...headings));
  const scroll = h(
    "div",
    { className: "scroll" },
    h(
      "table",
      { className: page.columns[0] === "(key)" ? "grid keyed" : "grid", role: "grid", "aria-label": "Rows" },
      head,
      body,
    ),
  );
  if (!page.count)
    scroll.append(h("div", { className: "message" }, faint(page.total ? "No row has those words." : "It is empty.")));

  const [old, focused] = [holder.querySelector(".scroll"), document.activeElement];
  const [left, top] = [old?.scrollLeft ?? 0, old?.scrollTop ?? 0];
  const wasInCell = Boolean(old?.querySelector("tbody")?.contains(focused));
  const was = holder.contains(focused) && !wasInCell && (focused?.ariaLabel || focused?.textContent);
  const isTyping = fillView(h("div", { className: "grid-view" }, bar, scroll));
  scroll.scrollTo(left, top);
  const moved = page.rows.findIndex((row) => row.path === wanted);
  [grid.row, wanted] = [moved < 0 ? grid.row : moved, ""];
  const current = body.rows[grid.row]?.cells[grid.column + 1] ?? body.rows[0]?.cells[1];
  if (current) current.tabIndex = 0;
  const controls = /** @type {HTMLElement[]} */ ([...holder.querySelectorAll(".bar input, .bar button, thead button")]);
  if (isTyping) return;
  (wasInCell || moved >= 0 ? current : controls.find((one) => (one.ariaLabel || one.textContent) === was))?.focus();
}

/** @param {GridRow} row @param {number} at @param {string[]} columns */
function gridRow(row, at, columns) {
  const link = h(
    "a",
    { href: linkTo({ path: row.path, view: "values" }), title: "Show in the tree", tabIndex: -1 },
    String(row.position),
  );
  const cells = columns.map((name, column) => {
    const cell = Object.hasOwn(row.cells, name) ? row.cells[name] : undefined;
    const label = `${name} of row ${row.position}`;
    const element = h(
      "td",
      { tabIndex: -1, "data-path": cell?.path ?? `${row.path}\0${name}` },
      cell ? shown(cell, label) : absent(row, name, label),
    );
    element.addEventListener("focusin", () => {
      for (const other of element.closest("tbody")?.querySelectorAll("td[tabindex='0']") ?? [])
        Object.assign(other, { tabIndex: -1 });
      element.tabIndex = 0;
      Object.assign(grid, { row: at, column });
      if (state.place?.path !== row.path) placeAt(row.path).then(drawDetails);
    });
    element.onkeydown = (event) => {
      if (event.target !== element) return;
      const move = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
      const [down = 0, right = 0] = move ?? [];
      if (move) element.closest("tbody")?.rows[at + down]?.cells[column + right + 1]?.focus();
      else if (event.key === "Enter" && !cell?.control && cell) link.click();
      else if (["Enter", "F2", " "].includes(event.key)) activate(element);
      else if (event.key === "Delete") remove(row.path);
      else if (event.key === "Insert") add(state.path);
      else if (event.key === "d" && (event.ctrlKey || event.metaKey)) duplicate(row.path);
      else return;
      event.preventDefault();
    };
    return element;
  });
  return h("tr", {}, h("th", { scope: "row" }, link), ...cells);
}

/** A file leaves out what has its default value. Typing one in adds it. @param {GridRow} row @param {string} name @param {string} label */
function absent(row, name, label) {
  const element = h("div", { className: "shown summary", title: "Not stored, so the game uses its default" }, "–");
  const [, way = "", step] = /^(?:([^(].*)\.)?(\w+)$/s.exec(name) ?? [];
  if (step && !state.file?.isReadOnly) {
    const path = row.path + (way && !way.startsWith("[") ? "." : "") + way;
    element.classList.add("editable");
    element.onclick = () => {
      const box = Object.assign(textBox(), { ariaLabel: label });
      offer(element, { parts: [box], text: () => box.value }, (text) =>
        text ? { op: "add", path, step, text } : null,
      );
    };
  }
  return element;
}

/** @param {string} path */
async function exportCsv(path) {
  const text = await call("csv", { file: state.name, path, view: grid.view });
  // Without the mark, a spreadsheet takes the file for a legacy encoding.
  const href = URL.createObjectURL(new Blob([/[^\n -~]/.test(text) ? "\ufeff" : "", text], { type: "text/csv" }));
  h("a", { href, download: `${baseName(state.name).replace(/\.\w+$/, "")}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
