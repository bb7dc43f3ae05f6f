// Asking for what a file does not say of itself.

import { call } from "./api.js";
import { dialog, field, textBox, uploads } from "./dialog.js";
import { faint, h } from "./dom.js";

/** @type {Record<string, string>} */
const TITLES = {
  engine: "Which engine version made this file?",
  usmap: "This file needs the game's mappings",
  aes_key: "This needs the game's key",
};

/** Resolves to whether any were given. With `needs`, only that one is asked for. */
export function askForOptions(needs = "", why = "") {
  const [engine, key, encoding] = [textBox(), textBox(), textBox()];
  const usmap = h("input", { type: "file", accept: ".usmap,.jmap,.gz" });
  const fields = {
    engine: field("Engine version", engine, "Such as 4.27 or 5.3, for a package that does not state it."),
    usmap: field("Mappings", usmap, "A .usmap file, which names the properties of the game's packages."),
    aes_key: field("AES key", key, "In hex or Base64, for encrypted containers."),
    encoding: field("Text encoding", encoding, "Such as cp932, for an ini file that is not Unicode."),
  };
  const run = async () => {
    const texts = { engine: engine.value.trim(), key: key.value.trim(), encoding: encoding.value.trim() };
    await call("options", { ...texts, usmap: (await uploads(usmap))[0] });
  };
  const body = [
    why && h("p", {}, why),
    ...Object.entries(fields).flatMap(([name, one]) => (!needs || name === needs ? [one] : [])),
    faint(
      "This holds for the files that you open from now on, until the editor stops. A structops.toml keeps it for good.",
    ),
  ];
  return dialog(TITLES[needs] ?? "Options for opening files", body, [{ label: "Open", className: "primary", run }]);
}
