// The panel for the selected value: its path, its bytes, and adding, duplicating and removing.

import { call } from "./api.js";
import { dialog, field, textBox } from "./dialog.js";
import { button, byId, copy, counted, faint, fill, h, notice, pager, table } from "./dom.js";
import { baseName, edit, linkTo, page, state } from "./state.js";

const BYTES_IN_A_LINE = 8;

/** @param {string} path */
export const placeAt = (path, offset = 0) => call("place", { file: state.name, path, offset });

/** For a value that is already in view. @param {string} path */
export async function select(path, offset = 0) {
  state.path = path;
  history.replaceState(null, "", linkTo({}));
  const place = await placeAt(path, offset);
  if (state.path === path) drawDetails(place, offset);
}

/** @param {Place} place */
export function drawDetails(place, offset = 0) {
  state.place = place;
  const crumbs = [{ name: baseName(state.name), path: "" }, ...place.crumbs];
  fill(byId("crumbs"), ...crumbs.map(({ name, path }) => h("li", {}, h("a", { href: linkTo({ path }) }, name))));
  const [path = "", area] = place.path.split("\0");
  const facts = [
    ["Path", path && h("code", {}, path)],
    ["Area", area],
    ["Type", place.path && place.type && h("span", { title: place.fullType }, place.type)],
    ["Value", !place.hex && place.path && place.text],
  ];
  const mayEdit = !state.file?.isReadOnly;
  // In the grid, these buttons are for a row, and never for all of them.
  const holder = state.view === "grid" && place.path === state.path ? null : place.holder;
  fill(
    byId("details"),
    h("h2", {}, crumbs.at(-1)?.name),
    table(
      "facts",
      [],
      facts.filter(([, value]) => value).map(([name, value]) => [h("th", {}, name), value]),
    ),
    !place.path &&
      faint(mayEdit ? "Click a value to change it. Nothing is written until you save." : "This file can only be read."),
    h(
      "div",
      { className: "buttons" },
      mayEdit && place.adds && button(`Add ${place.adds}`, () => add(place.path)),
      mayEdit && holder && canDuplicate(holder) && button("Duplicate", () => duplicate(place.path)),
      mayEdit && holder?.key && button("Change key", () => changeKey(holder)),
      mayEdit && holder && button("Remove", () => remove(place.path), "danger"),
    ),
    h(
      "div",
      { className: "buttons" },
      place.isContainer && button("Show as grid", () => page.go({ path: place.path, view: "grid" })),
      path && button("Copy path", () => copy(path, "the path")),
      button("Copy link", () => copy(location.href, "the link, which works while the editor runs")),
    ),
    ...(place.hex ? hexView(place.hex, place.path, offset) : []),
  );
}

/** @param {Hex} hex @param {string} path @param {number} offset The byte to mark. */
function hexView({ reason, size, start, page: pageSize, data }, path, offset) {
  const pairs = data.match(/../g) ?? [];
  const lines = [];
  for (let at = 0; at < pairs.length; at += BYTES_IN_A_LINE) {
    const some = pairs.slice(at, at + BYTES_IN_A_LINE);
    const letters = String.fromCharCode(...some.map((pair) => Number.parseInt(pair, 16))).replace(/[^ -~]/g, ".");
    const line = `${String(start + at).padStart(7)}  ${some.join(" ").padEnd(3 * BYTES_IN_A_LINE)} ${letters}\n`;
    lines.push(offset && offset >= start + at && offset < start + at + BYTES_IN_A_LINE ? h("mark", {}, line) : line);
  }
  const pages = size > pageSize && pager({ start, size: pageSize, count: size }, (to) => select(path, to));
  return [
    h("h3", {}, counted(size, "byte")),
    h("p", {}, reason),
    pages,
    h("div", {}, h("pre", { className: "hex" }, ...lines)),
  ];
}

/** @param {Holder} holder */
const canDuplicate = (holder) => ["element", "entry", "property"].includes(holder.adds);

/** Into the value; or beside it, if it holds no others. @param {string} path */
export async function add(path) {
  const place = await placeAt(path);
  const target = place.adds || !place.holder ? place : await placeAt(place.holder.path);
  const { adds } = target;
  if (!adds || state.file?.isReadOnly) return notice("Nothing can be added here.");
  const known = new Map(adds === "property" ? await call("absent", { file: state.name, path: target.path }) : []);
  const [name, type, value] = [textBox(), textBox(), textBox()];
  const names = h(
    "datalist",
    { id: "absent" },
    ...[...known].map(([one, label]) => h("option", { value: one, label })),
  );
  name.setAttribute("list", names.id);
  name.oninput = () => {
    type.placeholder = known.get(name.value) ?? "";
  };
  const isNamed = adds !== "element" && adds !== "member";
  const listed = [...known.keys()].slice(0, 6).join(", ") + (known.size > 6 ? ", …" : "");
  const body = [
    isNamed && field(adds === "entry" ? "Key" : "Name", name, listed && `Others like it have ${listed}`),
    adds === "property" &&
      field("Type", type, "Only needed for a name that the file does not know: Int, Float, Str, Bool, Array(Name)…"),
    adds === "export"
      ? field("Class", value, "Such as /Script/Engine.StaticMeshComponent")
      : field("Value", value, 'Text, a number, or JSON such as {"Count": 1}. Leave it empty for the default.'),
    names,
  ];
  const step = () => (isNamed ? name.value : (target.count ?? 0));
  const run = () => edit({ op: "add", path: target.path, step: step(), text: value.value, type: type.value.trim() });
  await dialog(`Add ${adds}`, body, [{ label: "Add", className: "primary", run }]);
}

/** @param {string} path */
export async function duplicate(path) {
  const { holder, crumbs } = await placeAt(path);
  if (!holder || !canDuplicate(holder)) return notice("This value cannot be duplicated.");
  const copyAs = (/** @type {string | number} */ step) => edit({ op: "add", path: holder.path, step, like: path });
  if (holder.adds === "element") return copyAs(holder.position + 1);
  const name = textBox(holder.key?.text ?? crumbs.at(-1)?.name);
  const body = [field(holder.key ? "Key of the copy" : "Name of the copy", name)];
  await dialog("Duplicate", body, [{ label: "Duplicate", className: "primary", run: () => copyAs(name.value) }]);
}

/** @param {string} path */
export const remove = (path) => edit({ op: "remove", path });

/** @param {Holder} holder */
function changeKey({ key }) {
  const box = textBox(key?.text);
  const run = () => edit({ op: "set", path: key?.path, text: box.value });
  return dialog("Change key", [field("Key", box)], [{ label: "Change", className: "primary", run }]);
}
