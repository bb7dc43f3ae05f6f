// Modal dialogs. One stays open, with what was typed, until its action succeeds.

import { Cancelled } from "./api.js";
import { button, h } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * `run` may give `false` to keep the dialog open. Enter runs the primary action.
 * @typedef {{label: string, run: () => unknown, className?: string}} Action
 */

let fields = 0;

/**
 * Resolves when it closes, to whether an action has succeeded.
 * @param {string} title
 * @param {Child[]} body
 * @param {(Action | false)[]} actions
 * @returns {Promise<boolean>}
 */
export function dialog(title, body, actions = [], className = "") {
  const error = h("p", { className: "error", role: "alert" });
  const element = h("dialog", { className, "aria-label": title });
  let isRunning = false;
  /** @param {Action} action */
  async function run(action) {
    if (isRunning) return;
    isRunning = true;
    error.textContent = "";
    try {
      if ((await action.run()) !== false) element.close("done");
    } catch (failure) {
      if (!(failure instanceof Cancelled)) error.textContent = /** @type {Error} */ (failure).message;
    }
    isRunning = false;
  }
  const given = actions.filter((action) => action !== false);
  const primary = given.find((action) => action.className === "primary");
  const buttons = given.map((action) =>
    action === primary
      ? h("button", { type: "submit", className: "primary" }, action.label)
      : button(action.label, () => run(action), action.className),
  );
  const close = button(given.length ? "Cancel" : "Close", () => element.close());
  const form = h(
    "form",
    { noValidate: true },
    h("h2", {}, title),
    h("div", { className: "body" }, ...body),
    error,
    h("div", { className: "buttons" }, close, ...buttons),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    if (primary) run(primary);
  };
  element.append(form);
  document.body.append(element);
  element.showModal();
  /** @type {HTMLElement} */ (form.querySelector("input, select, textarea") ?? close).focus();
  return new Promise((resolve) => {
    element.onclose = () => {
      element.remove();
      // What had the focus before may have been drawn again since.
      const selected = /** @type {HTMLElement | null} */ (document.querySelector("#view [tabindex='0']"));
      if (document.activeElement === document.body) selected?.focus({ preventScroll: true });
      resolve(element.returnValue === "done");
    };
  });
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control, hint = "") {
  control.id = `field-${++fields}`;
  control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = h("small", { className: "faint", id: `${control.id}-hint` }, hint);
  return h("div", { className: "field" }, h("label", { htmlFor: control.id }, label), control, help);
}

/** @param {string} label @param {HTMLInputElement} box */
export const checkField = (label, box) => h("label", { className: "check" }, box, label);

export const textBox = (value = "") => h("input", { type: "text", value, spellcheck: false, autocomplete: "off" });

export const checkBox = (checked = false) => h("input", { type: "checkbox", checked });

/** @param {[value: string, label: string][]} options */
export const selectBox = (options) =>
  h("select", {}, ...options.map(([value, label]) => h("option", { value }, label)));

/** The files that are chosen, as the server takes them. @param {HTMLInputElement} input */
export function uploads(input) {
  /** @param {File} file @returns {Promise<{name: string, data: string}>} */
  const read = (file) =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve({ name: file.name, data: String(reader.result).split(",").pop() ?? "" });
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(file);
    });
  return Promise.all([...(input.files ?? [])].map(read));
}
