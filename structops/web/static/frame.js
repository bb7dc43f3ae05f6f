// What is around the values: the title, undo and redo, the tools, the tabs, the banners and the last command.

import { server } from "./api.js";
import { compare, restore } from "./compare.js";
import { dialog } from "./dialog.js";
import { button, byId, copy, counted, fill, h, table } from "./dom.js";
import { markFiles } from "./files.js";
import { askForOptions } from "./options.js";
import { replace } from "./replace.js";
import { salvage } from "./salvage.js";
import { discard, reapply, review } from "./saving.js";
import { baseName, page, state, undo } from "./state.js";

const VIEWS = { values: "Values", grid: "Grid", sizes: "Sizes", info: "Info" };
const KEYS = [
  ["Arrow keys", "Move, open and close"],
  ["Enter or F2", "Edit the value. Enter then applies it, and Escape gives up."],
  ["Space", "Tick or untick"],
  ["Insert, Ctrl+D, Delete", "Add, duplicate, remove"],
  ["Ctrl+Z, Ctrl+Y", "Undo, redo"],
  ["Ctrl+S", "Review and save"],
  ["/", "Search"],
];

export function startFrame() {
  byId("undo").onclick = () => undo(false);
  byId("redo").onclick = () => undo(true);
  byId("review").onclick = review;
  byId("keys").onclick = () =>
    dialog("Keys", [
      table(
        "facts",
        [],
        KEYS.map(([key, what]) => [h("th", {}, key), what]),
      ),
    ]);
  byId("copy-command").onclick = () => copy(state.file?.command ?? "", `the command, for ${state.start.shell}`);
  const views = Object.keys(VIEWS);
  const tabs = Object.entries(VIEWS).map(([view, label], at) => {
    const tab = h(
      "button",
      { type: "button", role: "tab", id: `tab-${view}`, onclick: () => page.go({ view }) },
      label,
    );
    tab.onkeydown = ({ key }) => {
      const step = { ArrowRight: 1, ArrowLeft: views.length - 1 }[key];
      if (step) byId(`tab-${views[(at + step) % views.length]}`).focus();
    };
    return tab;
  });
  fill(byId("tabs"), ...tabs);
  startTheme();
  addEventListener("keydown", onKey);
}

function startTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const show = (/** @type {string} */ theme) => {
    document.documentElement.dataset.theme = theme;
    Object.assign(byId("theme"), {
      textContent: theme === "dark" ? "Light" : "Dark",
      value: theme === "dark" ? "light" : "dark",
    });
  };
  show(localStorage.getItem("theme") ?? preferred);
  byId("theme").onclick = () => {
    localStorage.setItem("theme", byId("theme").value);
    show(byId("theme").value);
  };
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (!state.file || document.querySelector("dialog[open]")) return;
  const isTyping =
    event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
  const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key.toLowerCase();
  const actions = {
    "Ctrl+z": () => undo(event.shiftKey),
    "Ctrl+y": () => undo(true),
    "/": () => byId("search-text").select(),
  };
  const action = key === "Ctrl+s" ? review : isTyping ? undefined : actions[/** @type {keyof actions} */ (key)];
  if (!action) return;
  event.preventDefault();
  action();
}

export function drawFrame() {
  const { file, name } = state;
  byId("editor").hidden = !file;
  byId("message").hidden = Boolean(file);
  Object.assign(byId("title"), { textContent: baseName(name) || "structops", title: name });
  document.title = `${file?.edits ? "• " : ""}${name ? `${baseName(name)} – ` : ""}structops`;
  Object.assign(byId("pending"), { hidden: !file?.edits, textContent: counted(file?.edits ?? 0, "unsaved edit") });
  byId("undo").disabled = !file?.edits;
  byId("redo").disabled = !file?.canRedo;
  byId("review").disabled = !file || file.isReadOnly;
  Object.assign(byId("command"), { textContent: file?.command, title: file?.command ?? "" });
  byId("copy-command").hidden = !file?.command;
  const others = server.unsaved.filter((one) => one !== name);
  const about = file ? `${name} is ${file.description}${file.isReadOnly ? ", and can only be read" : ""}.` : "";
  byId("status").textContent = others.length ? `Unsaved edits in ${others.join(", ")}.` : about;
  markFiles();
  if (!file) return;
  for (const view of Object.keys(VIEWS)) {
    Object.assign(byId(`tab-${view}`), {
      ariaSelected: String(view === state.view),
      tabIndex: view === state.view ? 0 : -1,
    });
  }
  byId("view").setAttribute("aria-labelledby", `tab-${state.view}`);
  drawTools(file);
  const stale = file.isStale && [
    h("span", {}, "This file has changed since you opened it."),
    button("Apply my edits to the newer file…", () => reapply()),
    button("Discard my edits…", discard),
  ];
  const banners = [...(stale ? [stale] : []), ...(file.notes ?? []).map((note) => [h("span", {}, note)])];
  fill(byId("banners"), ...banners.map((parts) => h("div", { className: "banner" }, ...parts)));
}

/** They are made again only for another file, so that one which has the focus keeps it. @param {Status} file */
function drawTools(file) {
  const tools = byId("tools");
  if (tools.dataset.file === file.name) return;
  tools.dataset.file = file.name;
  const isOnDisk = !file.name.includes("::") && !file.isReadOnly;
  fill(
    tools,
    !file.isReadOnly && button("Replace…", replace),
    !file.isReadOnly && button("Compare…", compare),
    isOnDisk && button("Restore…", restore),
    isOnDisk && file.isSave && button("Salvage…", salvage),
    button("Options…", async () => (await askForOptions(state.name)) && page.reopen()),
  );
}
