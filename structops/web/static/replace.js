// Replacing an id, text or a name, in the file or in its whole folder.

import { call } from "./api.js";
import { checkBox, checkField, dialog, field, selectBox, textBox } from "./dialog.js";
import { button, copy, counted, fill, h, table } from "./dom.js";
import { baseName, edit, folderOf, page, state } from "./state.js";

const OUTCOMES = {
  changed: "Replaced",
  kept: "Kept: it belongs to others",
  left: "Left in undecoded bytes",
  text: "Left: not a name",
};

export async function replace() {
  const { place, start } = state;
  const sort = selectBox([
    ["guid", "A GUID, also where it is text"],
    ["string", "Text"],
    ["name", "A name or an enum's entry"],
  ]);
  const [old, to, partial, rename] = [
    textBox(place?.style === "guid" ? place.text : ""),
    textBox(),
    checkBox(),
    checkBox(true),
  ];
  const folder = folderOf(state.name);
  const mayDoFolder = start.isWhole && !state.name.includes("::");
  const scope = selectBox([["file", "This file, as an edit to review and save"]]);
  if (mayDoFolder)
    scope.append(
      h(
        "option",
        { value: "folder" },
        `Every file in and below ${folder === "." ? start.folder : folder}, written at once with backups`,
      ),
    );
  const [partly, renaming] = [
    checkField("Also inside longer text", partial),
    checkField("Also rename the files that are named after it", rename),
  ];
  const result = h("div", { className: "stack" });
  const form = h(
    "div",
    { className: "stack" },
    field("What", sort),
    field("Old", old),
    field("New", to),
    partly,
    field("Where", scope),
    renaming,
  );
  let previewed = false;
  form.oninput = () => {
    previewed = false;
    fill(result);
    partly.hidden = sort.value === "guid";
    renaming.hidden = scope.value === "file";
  };
  form.dispatchEvent(new Event("input"));
  const change = () => ({
    op: "replace",
    sort: sort.value,
    old: old.value,
    new: to.value,
    partial: partial.checked && !partly.hidden,
  });
  const inFolder = (/** @type {boolean} */ dry_run) =>
    call("replace_in_folder", { name: folder, edit: change(), rename: rename.checked, dry_run });
  const preview = async () => {
    const found = await (scope.value === "file"
      ? call("preview_replace", { file: state.name, edit: change() })
      : inFolder(true));
    fill(result, ...replacement(found, "Would replace"));
    result.scrollIntoView({ block: "nearest" });
    previewed = true;
    return false;
  };
  const run = async () => {
    if (!previewed) {
      await preview();
      result.prepend(h("p", { className: "banner" }, "Nothing has changed yet. Press Replace again if this is right."));
      return false;
    }
    if (scope.value === "file") return edit(change());
    const done = await inFolder(false);
    const name = done.renamed?.find(([from]) => from === state.name)?.[1];
    await (name ? page.go({ name, path: "" }) : page.reopen());
    const { command } = done;
    dialog(
      "Replaced in the folder",
      [
        ...replacement(done, "Replaced"),
        command &&
          h(
            "p",
            {},
            button("Copy command", () => copy(command, "the command")),
          ),
      ],
      [],
      "wide",
    );
    return true;
  };
  await dialog(
    "Replace everywhere",
    [form, result],
    [
      { label: "Preview", run: preview },
      { label: "Replace", className: "primary", run },
    ],
    "wide",
  );
}

/** @param {Replacement} found @param {string} verb */
function replacement({ lines, renamed = [], notRenamed = [], skipped = [], backups = [] }, verb) {
  const total = (/** @type {string} */ outcome) =>
    lines.reduce((sum, line) => sum + (line.outcome === outcome ? line.count : 0), 0);
  const files = new Set(lines.filter((line) => line.outcome === "changed").map((line) => line.file));
  const left = total("left");
  const rows = [
    ...lines.map((line) => [
      line.file,
      h("code", {}, line.label),
      line.count.toLocaleString("en"),
      OUTCOMES[line.outcome],
    ]),
    ...renamed.map(([from, to]) => [from, "", "", `Renamed to ${baseName(to)}`]),
    ...notRenamed.map((name) => [name, "", "", "Not renamed, though its name holds the old value"]),
    ...skipped.map((name) => [name, "", "", "Not read: it is of another kind"]),
  ];
  const doubt = `${counted(left, "match", "matches")} in undecoded bytes cannot be changed here, so the job may be incomplete. See --in-bytes in \`structops replace --help\`.`;
  return [
    h("h3", {}, `${verb} ${total("changed").toLocaleString("en")} in ${counted(files.size, "file")}.`),
    left > 0 && h("p", { className: "banner" }, doubt),
    backups.length > 0 &&
      h(
        "p",
        {},
        `To go back, replace again with the old and the new swapped. The old files are kept too, as ${backups.join(", ")}.`,
      ),
    rows.length > 0 && table("changes", ["File", "Place", "Count", "Outcome"], rows),
  ];
}
