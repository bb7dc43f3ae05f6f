// Recovering a damaged save into a new file.

import { call } from "./api.js";
import { neighbours } from "./compare.js";
import { dialog, field, selectBox, textBox } from "./dialog.js";
import { faint, fill, h, table } from "./dom.js";
import { page, state } from "./state.js";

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
