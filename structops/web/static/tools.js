// Jobs on whole files: comparing, restoring a backup, replacing an id, and salvaging.

import { call } from "./api.js";
import { checkBox, checkField, dialog, field, selectBox, textBox, uploads } from "./dialog.js";
import { button, bytes, copy, counted, faint, fill, h, notice, table } from "./dom.js";
import { changesTable } from "./saving.js";
import { baseName, edit, folderOf, page, state } from "./state.js";

/** @typedef {[value: string, label: string][]} Choices */

const OUTCOMES = {
  changed: "Replaced",
  kept: "Kept: it belongs to others",
  left: "Left in undecoded bytes",
  text: "Left: not a name",
};

/** @returns {Promise<Choices>} */
async function backups() {
  const found = await call("backups", { name: state.name });
  return found.map(({ name, size, time }) => [
    name,
    `${baseName(name)} (made ${new Date(time * 1000).toLocaleString()}, ${bytes(size)})`,
  ]);
}

/** The file's backups, and then the others in its folder. @returns {Promise<Choices>} */
async function neighbours() {
  const { entries } = await call("listing", { name: folderOf(state.name) });
  const others = entries.filter((one) => one.kind === "file" && one.name !== state.name);
  return [...(await backups()), ...others.map((one) => /** @type {[string, string]} */ ([one.name, one.label]))];
}

/** @param {HTMLElement} holder @param {Changes} found @param {string} other */
function showDifferences(holder, found, other) {
  const heading = h("h3", {}, found.count ? counted(found.count, "difference") : "No value differs.");
  fill(holder, heading, found.count > 0 && changesTable(found, other, baseName(state.name)));
  return false;
}

export async function compare() {
  const choices = await neighbours();
  const [other, chosen, result] = [
    textBox(choices[0]?.[0]),
    h("input", { type: "file", multiple: true }),
    h("div", { className: "stack" }),
  ];
  const list = h("datalist", { id: "neighbours" }, ...choices.map(([value]) => h("option", { value })));
  other.setAttribute("list", list.id);
  other.oninput = () => Object.assign(chosen, { value: "" });
  const run = async () => {
    const given = await uploads(chosen);
    const found = await call("compare", { file: state.name, other: given.length ? given : other.value.trim() });
    return showDifferences(result, found, given[0]?.name ?? baseName(other.value));
  };
  const body = [
    field("Other file", other, `A name in ${state.start.folder}. Clear the box to choose from a list.`),
    field("Or a file from anywhere", chosen, "Choose a package together with its .uexp."),
    list,
    result,
  ];
  await dialog(`Compare with ${baseName(state.name)}`, body, [{ label: "Compare", className: "primary", run }], "wide");
}

export async function restore() {
  const choices = await backups();
  if (!choices.length)
    return dialog("Restore a backup", [
      h("p", {}, "This file has no backups. One is made each time that it is saved."),
    ]);
  const [backup, result] = [selectBox(choices), h("div", { className: "stack" })];
  backup.onchange = () => fill(result);
  const preview = async () =>
    showDifferences(result, await call("compare", { file: state.name, other: backup.value }), baseName(backup.value));
  const run = async () => {
    const kept = await call("restore", { name: state.name, backup: backup.value });
    notice(
      `Restored ${baseName(backup.value)}.${kept.length ? ` What it replaced is kept as ${kept.join(", ")}.` : ""}`,
      "success",
    );
    await page.reopen();
  };
  const body = [field("Backup", backup, "The newest is first. The file as it is now becomes another backup."), result];
  const actions = [
    state.file !== null && { label: "Show differences", run: preview },
    { label: "Restore", className: "primary", run },
  ];
  return dialog("Restore a backup", body, actions, "wide");
}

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
function replacement({ lines, renamed = [], notRenamed = [], skipped = [] }, verb) {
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
    rows.length > 0 && table("changes", ["File", "Place", "Count", "Outcome"], rows),
  ];
}

export async function salvage() {
  const like = selectBox([["", "None"], ...(await neighbours())]);
  const output = textBox(state.name.replace(/^.*::.*?([^/]*)$/, "$1").replace(/(\.\w+)?$/, ".salvaged$&"));
  const result = h("div", { className: "stack" });
  like.onchange = () => fill(result);
  /** @param {Salvaged} found */
  const report = ({ groups, kept }) => [
    h("h3", {}, groups.some(([, lines]) => lines.length) ? `${kept} can be kept.` : "No damage was found."),
    ...groups.flatMap(([title, lines]) =>
      lines.length
        ? [
            table(
              "changes",
              [title],
              lines.map((line) => [line]),
            ),
          ]
        : [],
    ),
  ];
  const preview = async () =>
    !fill(result, ...report(await call("salvage", { name: state.name, like: like.value, output: "" })));
  const run = async () => {
    if (!output.value.trim()) throw new Error("Give the new file a name.");
    const found = await call("salvage", { name: state.name, like: like.value, output: output.value.trim() });
    await page.go({ name: found.name, path: "", view: "values" });
    dialog(`Wrote ${found.name}`, report(found), [], "wide");
  };
  const body = [
    faint("Every whole value of a damaged save goes into a new file. The damaged one is not changed."),
    field(
      "An older, undamaged save",
      like,
      "Sections that are lost are taken from it, as they were then, so they may disagree with the rest.",
    ),
    field("New file", output),
    result,
  ];
  await dialog(
    "Salvage",
    body,
    [
      { label: "Show what is lost", run: preview },
      { label: "Write the new file", className: "primary", run },
    ],
    "wide",
  );
}
