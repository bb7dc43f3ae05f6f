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
  /** @type {Place | null} */
  place: null,
  /** For each value that is open in the tree, the position of the first member in view. */
  opened: /** @type {Map<string, number>} */ (new Map()),
};

/** main.js supplies these, since they draw every part of the page. */
export const page = {
  /** Go to another file, place or view. @type {(to: {name?: string, path?: string, view?: string}) => Promise<void>} */
  go: async () => {},
  /** Open the file again, after it has been written or its options have changed. @type {(discard?: boolean) => Promise<void>} */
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

/** @type {Promise<unknown>} */
let lastEdit = Promise.resolve();

/** It waits for the one before, which gives the file a new revision. @param {object} change As in edits.py. */
export function edit(change) {
  const { name } = state;
  const done = lastEdit.then(async () => {
    if (name === state.name) await page.edited(await call("edit", { ...version(), edit: change }));
  });
  lastEdit = done.catch(() => {});
  return done;
}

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
