// Reviewing the edits, and the three ways to save them.

import { call, Refusal } from "./api.js";
import { checkBox, checkField, dialog, field, textBox } from "./dialog.js";
import { counted, faint, h, notice, table } from "./dom.js";
import { baseName, beside, lastEdit, page, state, version } from "./state.js";

/** @param {Changes} found */
export function changesTable({ changes, count }, before = "Before", after = "After") {
  const rows = changes.map((one) => [
    { add: "Added", remove: "Removed", change: "Changed" }[one.op],
    h("code", {}, one.label),
    h("td", { className: "old" }, one.old),
    h("td", { className: "new" }, one.new),
  ]);
  const rest = count > rows.length && faint(`The first ${rows.length} of ${counted(count, "change")} are listed.`);
  return h("div", { className: "stack" }, table("changes", ["Change", "Place", before, after], rows), rest);
}

export async function review() {
  await lastEdit;
  if (!state.file || state.file.isReadOnly) return;
  const [found, saved] = [await call("changes", { file: state.name }), version()];
  const isInContainer = state.name.includes("::");
  const how = isInContainer
    ? "A game's container is never changed. A mod holds the edited file, and the game loads that in its place."
    : "Saving keeps the old file beside the new one, as a backup. Close the game first.";
  const body = [
    found.isStale &&
      h("p", { className: "banner" }, "The file has changed since you opened it, so it will not be overwritten."),
    found.count ? changesTable(found) : h("p", {}, "No value differs from the file."),
    faint(how),
  ];
  await dialog(
    `Review ${counted(found.count, "change")} to ${baseName(state.name)}`,
    body,
    [
      state.file.edits > 0 && { label: "Discard all", className: "danger", run: discard },
      { label: "Save elsewhere…", run: () => saveAs(saved) },
      isInContainer && { label: "Save as mod…", className: "primary", run: () => saveAsMod(saved) },
      !isInContainer &&
        state.file.edits > 0 && { label: "Save", className: "primary", run: () => write(call("save", saved)) },
    ],
    "wide",
  );
}

export function discard() {
  const body = [h("p", {}, `${counted(state.file?.edits ?? 0, "edit")} will be lost. This cannot be undone.`)];
  return dialog("Discard your edits?", body, [
    { label: "Discard", className: "danger", run: () => call("discard", version()).then(page.reopen) },
  ]);
}

/** @param {Promise<Saved>} writing */
async function write(writing) {
  try {
    const { name, written, backups } = await writing;
    const kept = backups.length ? ` The old file is kept as ${backups.join(", ")}.` : "";
    notice(`Saved ${written.join(", ")}.${kept}`, "success");
    await (name === state.name ? page.reopen() : page.go({ name }));
  } catch (error) {
    if (!(error instanceof Refusal && error.needs === "reapply")) throw error;
    return reapply(`Not saved: ${error.brief}.`);
  }
  return true;
}

/** @param {object} saved */
function saveAs(saved) {
  const own = baseName(state.name);
  const name = textBox(beside(state.name.includes("::") ? own : own.replace(/(\.\w+)?$/, "-edited$&")));
  const overwrite = checkBox();
  const body = [
    field("File name", name, `In ${state.start.folder}. The original is left as it is.`),
    state.start.isWhole && checkField("Replace a file of that name, keeping a backup", overwrite),
  ];
  const run = () => write(call("save_as", { ...saved, name: name.value.trim(), overwrite: overwrite.checked }));
  return dialog("Save elsewhere", body, [{ label: "Save", className: "primary", run }]);
}

/** @param {object} saved */
function saveAsMod(saved) {
  const name = textBox(state.file?.mod ?? beside(state.start.isWhole ? "~mods/MyMod_P" : "MyMod_P"));
  const body = [
    field(
      "Mod name",
      name,
      "End it in _P, so that it outranks the game's files. A mod that is there already is added to.",
    ),
  ];
  const run = () => write(call("save_as_mod", { ...saved, name: name.value.trim() }));
  return dialog("Save as mod", body, [{ label: "Save", className: "primary", run }]);
}

/** Moves the edits to the newer file. They are then unsaved edits of that one, to be reviewed again. */
export async function reapply(why = "") {
  const from = version();
  const { overwritten, leftOut, count } = await call("preview_reapply", from).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    throw new Error(
      `${why} Your edits cannot be moved to the newer file, but you can save them elsewhere. ${error.message}`,
    );
  });
  const body = [
    why && h("p", { className: "banner" }, why),
    h(
      "p",
      {},
      `${baseName(state.name)} has changed since you opened it. ${counted(count, "change")} of yours can be made in the newer file, and all else in it is kept.`,
    ),
    overwritten.count > 0 && h("h3", {}, "These values have changed in the file too. Yours will replace them."),
    overwritten.count > 0 && changesTable(overwritten, "When opened", "In the newer file"),
    leftOut.count > 0 &&
      h("h3", {}, "These changes of yours will be lost, since what they are about has changed or gone."),
    leftOut.count > 0 && changesTable(leftOut),
    faint("Nothing is written until you save. To keep your version whole instead, cancel and save it elsewhere."),
  ];
  const run = async () => {
    await call("reapply", from);
    await page.reopen();
    notice("Your edits are now on the newer file. They are not saved yet.", "success");
  };
  return dialog(
    "Apply your edits to the newer file?",
    body,
    [{ label: "Apply to the newer file", className: "primary", run }],
    "wide",
  );
}
