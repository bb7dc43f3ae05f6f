// A value as it is shown in the tree or the grid, and the control that takes its place while it is edited.

import { Cancelled, call, Refusal } from "./api.js";
import { selectBox, textBox } from "./dialog.js";
import { button, byId, faint, fill, h, notice } from "./dom.js";
import { edit, lastEdit, state } from "./state.js";

/**
 * `text` gives what is typed, as the `set` verb would take it.
 * @typedef {{parts: import("./dom.js").Child[], text: () => string}} Inputs
 */

/** @param {Cell} cell */
export const isEditable = (cell) => Boolean(cell.control) && !state.file?.isReadOnly;

/** @param {Cell} cell @param {string} label */
export function shown(cell, label) {
  const element = h("div", { className: `shown ${cell.style}`, title: cell.text });
  if (cell.control === "checkbox") {
    const box = h("input", { type: "checkbox", checked: cell.text === "true", tabIndex: -1, "aria-label": label });
    box.disabled = !isEditable(cell);
    box.onchange = () =>
      edit({ op: "set", path: cell.path, text: String(box.checked) }).catch((error) => {
        box.checked = !box.checked;
        notice(error.message, "failure");
      });
    return fill(element, box, h("span", {}, cell.text));
  }
  const swatch = cell.colour && h("i", { className: "swatch" });
  if (swatch) swatch.style.background = cell.colour ?? "";
  if (isEditable(cell)) {
    element.classList.add("editable");
    element.onclick = () => startEditing(element, cell, label);
  }
  return fill(element, swatch, h("span", {}, cell.text));
}

/** @param {string | null | undefined} path @returns {HTMLElement | null | undefined} */
const shownAt = (path) =>
  [...document.querySelectorAll("#view [data-path]")]
    .find((one) => one.getAttribute("data-path") === path)
    ?.querySelector(".shown");

/**
 * Draws the view again. A control that is open stays so, with what was typed. Gives whether one has the focus.
 * @param {import("./dom.js").Child[]} children
 */
export function fillView(...children) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const forms = [...document.querySelectorAll(".control:not([aria-busy])")];
  const paths = forms.map((form) => form.closest("[data-path]")?.getAttribute("data-path"));
  fill(byId("view"), ...children);
  for (const [at, form] of forms.entries()) shownAt(paths[at])?.replaceWith(form);
  const isKept = forms.some((form) => form.isConnected && form.contains(focused));
  if (isKept) focused?.focus();
  return isKept;
}

/** For when their paths may have come to mean other values. */
export function dropControls() {
  for (const form of document.querySelectorAll(".control")) form.ariaBusy = "true";
}

/** As a click on the value does. @param {Element} holder */
export function activate(holder) {
  /** @type {HTMLElement | null} */ (holder.querySelector(".shown input, .shown.editable"))?.click();
}

/** @param {HTMLElement} element @param {Cell} cell @param {string} label */
async function startEditing(element, cell, label) {
  const { moves } = state;
  await lastEdit;
  const control = moves === state.moves && (await call("control", { file: state.name, path: cell.path }));
  const current = element.isConnected ? element : shownAt(cell.path);
  if (!control || !current) return;
  const inputs = inputsFor(control, label);
  const before = inputs.text();
  offer(current, inputs, (text) => (text === before ? null : { op: "set", path: cell.path, text }));
}

/**
 * Puts inputs in an element's place, until the edit that they make is accepted or given up.
 * @param {HTMLElement} element
 * @param {Inputs} inputs
 * @param {(text: string) => object | null} changeFor
 */
export function offer(element, inputs, changeFor) {
  const error = h("p", { className: "error", role: "alert" });
  const apply = h("button", { type: "submit", className: "primary" }, "Apply");
  const form = h(
    "form",
    { className: "control", noValidate: true },
    ...inputs.parts,
    apply,
    button("Cancel", close),
    error,
  );
  const boxes = form.querySelectorAll("input, select, textarea");
  let refused = /** @type {string | null} */ (null);

  function close() {
    const holder = /** @type {HTMLElement | null} */ (form.closest("[tabindex]"));
    const hadFocus = form.contains(document.activeElement);
    form.ariaBusy = "true";
    form.replaceWith(element);
    if (hadFocus) holder?.focus();
  }

  async function submit() {
    const change = changeFor(inputs.text());
    if (form.ariaBusy) return;
    if (!change) return setTimeout(close); // A browser cannot remove an element while it takes the focus from it.
    form.ariaBusy = "true";
    try {
      await edit(change);
    } catch (failure) {
      [form.ariaBusy, refused] = [null, inputs.text()];
      if (failure instanceof Cancelled || !form.isConnected) throw failure;
      error.textContent = failure instanceof Refusal ? failure.brief : /** @type {Error} */ (failure).message;
      for (const box of boxes) box.setAttribute("aria-invalid", "true");
      const typing = form.querySelector("input:focus");
      if (typing instanceof HTMLInputElement) typing.select();
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  form.onkeydown = (event) => {
    if (event.key === "Escape") close();
    const isEnter = event.key === "Enter" && !event.shiftKey && !(event.target instanceof HTMLButtonElement);
    const isSave = event.key === "s" && (event.ctrlKey || event.metaKey);
    if (isEnter || isSave) submit();
    if (isEnter) event.preventDefault();
    if (!isSave) event.stopPropagation();
  };
  // Some browsers give a clicked button no focus, which would count as leaving.
  for (const one of form.querySelectorAll("button")) one.onmousedown = (event) => event.preventDefault();
  // Leaving applies the edit, as in a spreadsheet. Going to another window or to a colour picker is not leaving.
  form.addEventListener("focusout", (event) => {
    const to = event.relatedTarget;
    if (to instanceof Node && !form.contains(to) && inputs.text() !== refused) submit();
  });
  element.replaceWith(form);
  const first = /** @type {HTMLElement} */ (boxes[0]);
  first.focus();
  if (first instanceof HTMLInputElement) first.select();
}

/** @param {Control} control @param {string} label @returns {Inputs} */
function inputsFor(control, label) {
  if (control.fields) return fieldInputs(control, control.fields);
  if (control.control === "enum") return enumInputs(control, label);
  const box = boxFor(control);
  box.setAttribute("aria-label", label);
  const range =
    control.min && Object.assign(faint(`From ${control.min} to ${control.max}`), { className: "faint range" });
  const newGuid = () => Object.assign(box, { value: crypto.randomUUID().replaceAll("-", "").toUpperCase() });
  const parts = [box, control.control === "guid" && button("New", newGuid), range];
  const text = {
    number: () => box.value.trim(),
    json: () => box.value,
    hex: () => JSON.stringify(box.value.replace(/\s/g, "")),
    guid: () => JSON.stringify(box.value.trim()),
    // The browser leaves out seconds that are zero.
    date: () => JSON.stringify(box.value.length === 16 ? `${box.value}:00` : box.value),
  }[control.control];
  return { parts, text: text ?? (() => JSON.stringify(box.value)) };
}

/** @param {Field & {control?: string}} field */
function boxFor({ control, text = "", min, max }) {
  if (control === "json" || control === "hex") return h("textarea", { value: text, rows: 3, spellcheck: false });
  if (control === "date") return h("input", { type: "datetime-local", step: "1", value: text.slice(0, 19) });
  return min && max ? h("input", { type: "number", min, max, value: text }) : textBox(text);
}

/** @param {Control} control @param {string} label @returns {Inputs} */
function enumInputs({ entries = [], text = "" }, label) {
  const list = selectBox([
    ...entries.map((one) => /** @type {[string, string]} */ ([one, one.split("::").pop()])),
    ["", "Other…"],
  ]);
  const other = Object.assign(textBox(), { hidden: true, placeholder: "The entry's name" });
  list.setAttribute("aria-label", label);
  other.setAttribute("aria-label", `Another entry for ${label}`);
  list.value = text;
  list.onchange = () => {
    other.hidden = Boolean(list.value);
  };
  return { parts: [list, other], text: () => JSON.stringify(list.value || other.value.trim()) };
}

/** A vector or a colour. @param {Control} control @param {Field[]} fields @returns {Inputs} */
function fieldInputs({ colour, gamma }, fields) {
  const boxes = new Map(fields.map((one) => [one.name ?? "", boxFor(one)]));
  const picker = colour && h("input", { type: "color", value: colour, "aria-label": "Colour" });
  if (picker) {
    picker.oninput = () => {
      for (const [at, name] of ["R", "G", "B"].entries()) {
        const part = Number.parseInt(picker.value.slice(1 + 2 * at, 3 + 2 * at), 16);
        Object.assign(boxes.get(name) ?? {}, { value: gamma ? ((part / 255) ** gamma).toFixed(4) : String(part) });
      }
    };
  }
  // A number goes as it was typed, since JavaScript's own would round it.
  const member = (/** @type {string} */ typed) =>
    /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(typed) && typed !== "-0.0" ? typed : JSON.stringify(typed);
  const members = () =>
    [...boxes].map(([name, box]) => `"${name}":${member(box.value.trim().replace(/^(-?)\./, "$10."))}`);
  return {
    parts: [picker, ...[...boxes].map(([name, box]) => h("label", {}, name, box))],
    text: () => `{${members().join(",")}}`,
  };
}
