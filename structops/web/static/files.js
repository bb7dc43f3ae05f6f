// The list of files, in a folder or in a game's containers.

import { call, Refusal, server } from "./api.js";
import { button, byId, bytes, faint, fill, h } from "./dom.js";
import { askForOptions } from "./options.js";
import { page, state } from "./state.js";

let folder = ".";

export function startFiles() {
  let timer = 0;
  byId("file-filter").oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => browse(folder, byId("file-filter").value), 200);
  };
  byId("file-list").onkeydown = (event) => {
    const all = [...byId("file-list").querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    all[all.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + step]?.focus();
  };
  byId("toggle-files").onclick = () => {
    byId("toggle-files").ariaExpanded = String(byId("files").hidden);
    byId("files").hidden = !byId("files").hidden;
  };
}

export async function browse(name = folder, filter = "") {
  folder = name;
  if (!filter) byId("file-filter").value = "";
  const [list, hadFocus] = [byId("file-list"), byId("files").contains(document.activeElement) && !filter];
  const crumbs = crumbsOf(name).map(([label, to]) =>
    h(
      "li",
      {},
      button(label, () => browse(to)),
    ),
  );
  fill(byId("folder-crumbs"), ...crumbs);
  try {
    const { entries, more } = await call("listing", { name, filter });
    if (name !== folder) return;
    const rest = more ? `${more.toLocaleString("en")} more. Filter by name to find them.` : "";
    const note = entries.length ? rest : filter ? "No name has that in it." : "This folder is empty.";
    fill(list, ...entries.map((entry) => h("li", {}, entryButton(entry))), note && h("li", {}, faint(note)));
    markFiles();
  } catch (error) {
    const needs = error instanceof Refusal && error.needs;
    const retry = async () => (needs && (await askForOptions(name, needs))) === true && browse(name);
    const message = h("p", { className: "error", role: "alert" }, /** @type {Error} */ (error).message);
    fill(list, h("li", {}, message), needs && h("li", {}, button("Give the key…", retry)));
    await retry();
  }
  if (hadFocus && document.activeElement === document.body) list.querySelector("button")?.focus();
}

/** Marks the file that is open, and those that have unsaved edits. */
export function markFiles() {
  const all = [...byId("file-list").querySelectorAll("button")];
  const tabStop = all.find((one) => one.value === state.name) ?? all[0];
  for (const one of all) {
    one.tabIndex = one === tabStop ? 0 : -1;
    one.ariaCurrent = String(one.value === state.name);
    one.querySelector(".dot")?.toggleAttribute("hidden", !server.unsaved.includes(one.value));
  }
}

/** @param {Entry} entry */
function entryButton({ name, label, kind, size }) {
  const slash = label.lastIndexOf("/");
  const onclick = () => (kind === "file" ? page.go({ name, path: "", view: "values" }) : browse(name));
  return h(
    "button",
    { type: "button", value: name, title: label, onclick },
    h("i", { className: `icon ${kind}` }),
    h("span", { className: "label" }, label.slice(slash + 1), slash > 0 && h("small", {}, label.slice(0, slash))),
    h("span", { className: "dot", hidden: true, title: "It has unsaved edits" }, "●"),
    size !== undefined && h("small", { className: "faint" }, bytes(size)),
  );
}

/** @param {string} name @returns {[label: string, name: string][]} */
function crumbsOf(name) {
  const [path = "", inside] = name.split("::");
  /** @param {string} text @param {string} before @returns {[string, string][]} */
  const steps = (text, before) =>
    text
      .split("/")
      .filter((step) => step && step !== ".")
      .map((step, at, all) => [step, before + all.slice(0, at + 1).join("/")]);
  const crumbs = [/** @type {[string, string]} */ ([state.start.folder, "."]), ...steps(path, "")];
  if (inside === undefined) return crumbs;
  const isFile = /\.(pak|utoc|ucas)$/i.test(path) || !state.start.isWhole;
  return [
    ...crumbs.slice(0, isFile ? -1 : undefined),
    [isFile ? (crumbs.at(-1)?.[0] ?? "") : "containers", `${path}::`],
    ...steps(inside, `${path}::`),
  ];
}
