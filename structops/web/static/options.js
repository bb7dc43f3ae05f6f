// Asking for what a file does not say of itself.

import { call } from "./api.js";
import { dialog, field, selectBox, textBox, uploads } from "./dialog.js";
import { faint, h } from "./dom.js";

/** @type {Record<string, string>} */
const TITLES = {
  engine: "Which engine version made this file?",
  usmap: "This file needs the game's mappings",
  aes_key: "This needs the game's key",
};

/** Resolves to whether they were changed. With `needs`, only that one is asked for. @param {string} name */
export async function askForOptions(name, needs = "", why = "") {
  const now = await call("options", { name });
  const [engine, key, encoding] = [textBox(now.engine), textBox(), textBox(now.encoding)];
  const usmap = h("input", { type: "file", accept: ".usmap,.jmap,.gz" });
  const earlier = selectBox([["", "None"], ...now.mappings.map((one) => /** @type {[string, string]} */ ([one, one]))]);
  earlier.value = now.usmap;
  const fields = {
    engine: [field("Engine version", engine, "Such as 4.27 or 5.3, for a package that does not state it.")],
    usmap: [
      field("Mappings", usmap, "A .usmap file, which names the properties of the game's packages."),
      now.mappings.length > 0 && field("Or mappings that you have chosen before", earlier),
    ],
    aes_key: [field("AES key", key, "In hex or Base64, for encrypted containers. It is added to any given before.")],
    encoding: [field("Text encoding", encoding, "Such as cp932, for an ini file that is not Unicode.")],
  };
  const run = async () => {
    const texts = { engine: engine.value.trim(), key: key.value.trim(), encoding: encoding.value.trim() };
    await call("set_options", { name, ...texts, usmap: (await uploads(usmap))[0] ?? earlier.value });
  };
  const body = [
    why && h("p", {}, why),
    ...Object.entries(fields).flatMap(([option, some]) => (!needs || option === needs ? some : [])),
    faint(
      "This holds for the files of this folder or container that have no unsaved edits, until the editor stops. A structops.toml keeps it for good.",
    ),
  ];
  return dialog(TITLES[needs] ?? "Options for opening files", body, [{ label: "Open", className: "primary", run }]);
}
