// Searching the open file, and the list of matches.

import { call } from "./api.js";
import { select } from "./details.js";
import { button, byId, counted, faint, fill, h } from "./dom.js";
import { page, state } from "./state.js";

const EXAMPLES = {
  any: "Search this file",
  name: "gold, or *count",
  value: "1250, or some text",
  guid: "32 hex digits",
  query: "Items[?Count > 1].Id",
};

export function startSearch() {
  const [text, mode] = [byId("search-text"), byId("search-mode")];
  mode.onchange = () => {
    text.placeholder = EXAMPLES[/** @type {keyof EXAMPLES} */ (mode.value)];
  };
  byId("search").onsubmit = async (event) => {
    event.preventDefault();
    const { matches, isCut, notes } = await call("search", { file: state.name, text: text.value, mode: mode.value });
    const title = isCut ? `The first ${matches.length} matches` : counted(matches.length, "match", "matches");
    const heading = h(
      "div",
      { className: "buttons" },
      h("h2", {}, title),
      h("span", { className: "spacer" }),
      button("Close", closeMatches),
    );
    const list = h("ul", {}, ...matches.map((match) => h("li", {}, matchButton(match))));
    fill(byId("matches"), heading, ...notes.map((note) => faint(note)), list).hidden = false;
    list.querySelector("button")?.focus();
  };
}

export function closeMatches() {
  byId("matches").hidden = true;
}

/** @param {Cell} cell A value that may have been edited. */
export function updateMatch({ path, text }) {
  const match = [...byId("matches").querySelectorAll("button")].find((one) => path && one.value === path);
  if (match?.lastChild) match.lastChild.textContent = text;
}

/** @param {Match} match */
function matchButton({ path, label, text, offsets }) {
  const onclick = async () => {
    await page.go({ path, view: "values" });
    if (offsets.length) await select(state.path, offsets[0]);
  };
  const found = offsets.length ? `In undecoded bytes, at ${offsets.join(", ")}` : text;
  return h(
    "button",
    { type: "button", className: "match", value: offsets.length ? "" : path, onclick },
    h("code", {}, label),
    h("span", { className: "faint" }, found),
  );
}
