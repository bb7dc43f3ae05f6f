// Starting the page, and going from one file, place or view to another.

import { Cancelled, call, Refusal, server } from "./api.js";
import { restore } from "./compare.js";
import { dropControls } from "./controls.js";
import { drawDetails } from "./details.js";
import { button, byId, faint, fill, h, notice } from "./dom.js";
import { browse, startFiles } from "./files.js";
import { drawFrame, startFrame } from "./frame.js";
import { drawGrid, selectRow } from "./grid.js";
import { drawInfo } from "./info.js";
import { askForOptions } from "./options.js";
import { salvage } from "./salvage.js";
import { closeMatches, startSearch, updateMatch } from "./search.js";
import { baseName, folderOf, linked, linkTo, page, state } from "./state.js";
import { drawTree, scrollToSelected } from "./tree.js";
import { drawTreemap } from "./treemap.js";

page.go = async ({ name = state.name, path = state.path, view = state.view }) => {
  const link = linkTo({ name, path, view });
  if (link !== (location.hash || "#")) history.pushState(null, "", link);
  const isOther = name !== state.name;
  Object.assign(state, { name, path, view });
  if (isOther) {
    Object.assign(state, { file: null, place: null, opened: new Map() });
    closeMatches();
  }
  await (state.file ? draw(true) : open());
};

page.reopen = async () => {
  await open();
  await browse();
};

page.edited = async (status) => {
  // A position means something else once an element has been added or removed.
  if (status.hasMoved) {
    closeMatches();
    dropControls();
  }
  if (status.hasMoved && state.view === "values") state.path = status.path || state.path;
  if (status.hasMoved) selectRow(status.path ?? "");
  await draw(Boolean(status.hasMoved)).finally(() => status.hasMoved && state.moves++);
};

async function open() {
  const { name } = state;
  if (!name)
    return showMessage(
      "Choose a file",
      faint(
        "Open a save, a package, a table or an ini file from the list. Nothing is written until you review your edits and save them.",
      ),
    );
  if (!state.file) showMessage(`Opening ${baseName(name)}…`);
  try {
    const file = await call("open", { name });
    if (name !== state.name) return;
    const isFirst = !state.file;
    state.file = file;
    dropControls();
    if (isFirst && !state.path && file.main) await reveal(file.main, true);
    await draw(true);
  } catch (error) {
    if (name === state.name) await showFailure(/** @type {Error} */ (error));
  }
  if (![...byId("file-list").querySelectorAll("button")].some((one) => one.value === name))
    await browse(folderOf(name));
}

/** @param {Error} error */
async function showFailure(error) {
  state.file = null;
  const retryWith = async (needs = "", why = "") => (await askForOptions(state.name, needs, why)) && open();
  const isOnDisk = !state.name.includes("::");
  const actions = [
    button("Try again", () => open()),
    button("Options…", () => retryWith()),
    isOnDisk && button("Restore a backup…", restore),
    isOnDisk && button("Salvage…", salvage),
  ];
  showMessage(
    `${baseName(state.name)} has not opened`,
    h("p", { className: "error", role: "alert" }, error.message),
    h("div", { className: "buttons" }, ...actions),
  );
  if (error instanceof Refusal && error.needs) await retryWith(error.needs, error.brief);
}

/** @param {string} title @param {import("./dom.js").Child[]} more */
function showMessage(title, ...more) {
  fill(byId("message"), h("h2", {}, title), ...more);
  drawFrame();
}

/** Opens the tree down to a path. @param {string} path */
async function reveal(path, itself = false) {
  const place = await call("place", { file: state.name, path });
  let holder = "";
  for (const crumb of place.crumbs) {
    state.opened.set(holder, crumb.position);
    holder = crumb.path;
  }
  if (itself) state.opened.set(holder, 0);
  return place;
}

/** @param {boolean} isMove Whether the selected value is to be brought into view. */
async function draw(isMove) {
  if (state.view === "grid") {
    state.path = (await call("container", { file: state.name, path: state.path }).catch(() => null)) ?? state.path;
  }
  const find = () => (isMove ? reveal(state.path) : call("place", { file: state.name, path: state.path }));
  const place = await find().catch((error) => {
    if (!(error instanceof Refusal) || error.needs) throw error;
    if (state.path !== state.place?.path && isMove) notice(error.message);
    return reveal("");
  });
  state.path = place.path;
  history.replaceState(null, "", linkTo({}));
  drawFrame();
  drawDetails(place);
  updateMatch(place);
  if (state.view === "grid") await drawGrid(place.isContainer ? place.path : null);
  else if (state.view === "sizes") await drawTreemap(place.path.split("\0")[0] ?? "");
  else if (state.view === "info") await drawInfo();
  else await drawTree();
  if (isMove) scrollToSelected();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason instanceof Cancelled) notice("Cancelled.", "success");
  else notice(event.reason?.message ?? String(event.reason), "failure");
});
addEventListener("hashchange", () => page.go(linked()));
addEventListener("beforeunload", (event) => server.unsaved.length && event.preventDefault());
// The game may have written the file while another window was in front.
addEventListener("focus", async () => {
  if (!state.file || document.querySelector("dialog[open], .control")) return;
  const file = await call("open", { name: state.name }).catch(() => state.file);
  if (file?.name === state.name && (file.revision !== state.file?.revision || file.isStale !== state.file.isStale))
    await open();
});

startFrame();
startFiles();
startSearch();
state.start = await call("start");
const { start, isFile } = state.start;
const first = linked().name ? linked() : { name: isFile ? start : "" };
await (first.name ? page.go(first) : Promise.all([open(), browse(start)]));
