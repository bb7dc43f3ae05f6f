// What the page is showing. The file, the path and the view are also in the address, so each place has a link.

import { call } from "./api.js";

export const state = {
  /** @type {Results["start"]} */
  start: { folder: "", isWhole: true, start: ".", isFile: false, shell: "" },
  /** The file that is asked for, whether or not it has opened. */
  name: "",
  /** @type {Status | null} */
  file: null,
  path: "",
  view: "values",
  /** Goes up whenever the paths on the page may have come to mean other values. */
  moves: 0,
  /** @type {Place | null} */
  place: null,
  /** For each value that is open in the tree, the position of the first member in view. */
  opened: /** @type {Map<string, number>} */ (new Map()),
};

/** main.js supplies these, since they draw every part of the page. */
export const page = {
  /** Go to another file, place or view. @type {(to: {name?: string, path?: string, view?: string}) => Promise<void>} */
  go: async () => {},
  /** Open the file again, after it has been written or its options have changed. @type {() => Promise<void>} */
  reopen: async () => {},
  /** Show the result of an edit. @type {(status: Status) => Promise<void>} */
  edited: async () => {},
};

export function linkTo({ name = state.name, path = state.path, view = state.view }) {
  const parts = Object.entries({ file: name, path, view: view === "values" ? "" : view });
  return `#${new URLSearchParams(parts.filter(([, value]) => value))}`;
}

export function linked() {
  const parts = new URLSearchParams(location.hash.slice(1));
  return { name: parts.get("file") ?? "", path: parts.get("path") ?? "", view: parts.get("view") ?? "values" };
}

/** What names the file, as it is on the page, to a call that changes it. */
export const version = () => ({ file: state.name, revision: state.file?.revision });

/** Settles once every edit so far has been answered and drawn. @type {Promise<unknown>} */
export let lastEdit = Promise.resolve();

/**
 * It waits for the one before, which gives the file a new revision.
 * @param {"edit" | "undo"} name
 * @param {object} given
 */
function change(name, given) {
  const { file, moves } = state;
  const done = lastEdit.then(async () => {
    if (name === "edit" && file === state.file && moves !== state.moves) {
      throw new Error("That was not done, since the values had just moved. Please try again.");
    }
    const status = await call(name, { file: file?.name, revision: file?.revision, ...given }).catch(async (error) => {
      if (error.needs === "reopen") await page.reopen();
      throw error;
    });
    Object.assign(file ?? {}, status);
    if (file === state.file) await page.edited(status);
  });
  lastEdit = done.catch(() => {});
  return done;
}

/** @param {object} action As in edits.py. */
export const edit = (action) => change("edit", { edit: action });

/** @param {boolean} redo */
export const undo = (redo) => change("undo", { redo });

/** @param {string} name */
export const baseName = (name) => name.split(/\/|::/).pop() ?? "";

/** @param {string} name */
export function folderOf(name) {
  const folder = name.slice(0, -baseName(name).length || undefined);
  return folder.replace(/\/$/, "") || ".";
}

/** A name in the same folder on disk. @param {string} name */
export function beside(name) {
  const [path = "", entry] = state.name.split("::");
  const isFolder = entry !== undefined && !/\.(pak|utoc|ucas)$/i.test(path) && state.start.isWhole;
  const folder = isFolder ? path : folderOf(path);
  return folder === "." ? name : `${folder}/${name}`;
}
