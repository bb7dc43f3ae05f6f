// Holding the file against another or against a backup, and restoring that.

import { call } from "./api.js";
import { dialog, field, selectBox, textBox, uploads } from "./dialog.js";
import { bytes, counted, fill, h, notice } from "./dom.js";
import { changesTable } from "./saving.js";
import { baseName, folderOf, page, state } from "./state.js";

/** @typedef {[value: string, label: string][]} Choices */

/** @returns {Promise<Choices>} */
async function backups() {
  const found = await call("backups", { name: state.name });
  return found.map(({ name, size, time }) => [
    name,
    `${baseName(name)} (made ${new Date(time * 1000).toLocaleString()}, ${bytes(size)})`,
  ]);
}

/** The file's backups, and then the others of its kind in its folder. @returns {Promise<Choices>} */
export async function neighbours() {
  const { entries } = await call("listing", { name: folderOf(state.name) });
  const others = entries.filter(
    (one) =>
      one.kind === "file" && one.name !== state.name && one.name.split(".").pop() === state.name.split(".").pop(),
  );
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
