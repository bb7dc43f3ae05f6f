// What the file is, and which parts of it are not decoded.

import { call } from "./api.js";
import { byId, counted, faint, fill, h, table } from "./dom.js";
import { linkTo, state } from "./state.js";

export async function drawInfo() {
  const { facts, problems, count } = await call("info", { file: state.name });
  if (state.view !== "info") return;
  const rows = problems.map(({ path, size, reason }) => [
    path ? h("a", { href: linkTo({ path, view: "values" }) }, path) : "(outside the properties)",
    counted(size, "byte"),
    reason,
  ]);
  const sheet = h(
    "div",
    { className: "sheet" },
    h("h2", {}, "The file as it was opened"),
    table(
      "facts",
      [],
      facts.map(([label, text]) => [h("th", {}, label), text]),
    ),
    h("h2", {}, "Values that could not be decoded"),
    count ? table("facts", ["Path", "Size", "Reason"], rows) : faint("There are none."),
    count > 0 &&
      faint(
        `They are written back exactly as they are.${count > rows.length ? ` The first ${rows.length} of ${count} are listed.` : ""}`,
      ),
  );
  fill(byId("view"), sheet);
}
