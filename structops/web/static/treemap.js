// Where the bytes go. Each tile's area is its share of them.

import { call } from "./api.js";
import { byId, bytes, counted, faint, fill, h } from "./dom.js";
import { page, state } from "./state.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const TITLE_HEIGHT = 24;

/** @param {string} path */
export async function drawTreemap(path) {
  const whole = await call("sizes", { file: state.name, path });
  if (state.view !== "sizes") return;
  const map = h("div", { className: "treemap" });
  const advice = whole.parts.length ? " Click a tile to look inside it." : " It has no parts to show.";
  fill(
    byId("view"),
    h("div", { className: "bar" }, faint(`${counted(whole.size, "byte")}, before any compression.${advice}`)),
    map,
  );
  const describe = (/** @type {Tile} */ one) =>
    `${one.name}: ${bytes(one.size)}, ${((100 * one.size) / whole.size).toFixed(1)}%`;
  new ResizeObserver(() => {
    const all = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
    const tiles = squarified(whole.parts, all).map(([part, box], at) => {
      const { path: inner } = part;
      const label = h("b", {}, `${part.name} · ${bytes(part.size)}`);
      const props = { className: "tile", title: describe(part), "--hue": (215 + at * 47) % 360 };
      const tile =
        inner === null
          ? h("div", props, label)
          : h(
              "button",
              {
                ...props,
                type: "button",
                "aria-label": describe(part),
                onclick: () => page.go({ path: inner, view: part.parts.length ? "sizes" : "values" }),
              },
              label,
            );
      const room = { x: 3, y: TITLE_HEIGHT, width: box.width - 10, height: box.height - TITLE_HEIGHT - 7 };
      for (const [child, within] of room.width > 30 && room.height > 16 ? squarified(part.parts, room) : []) {
        tile.append(
          placed(
            h(
              "span",
              { className: "part", title: describe(child) },
              within.width > 44 && within.height > 18 && child.name,
            ),
            within,
          ),
        );
      }
      return placed(tile, box);
    });
    fill(map, ...tiles);
  }).observe(map);
}

/** @param {HTMLElement} element @param {Box} box */
function placed(element, { x, y, width, height }) {
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  return element;
}

/**
 * Fills a box with strips along its shorter side. A strip takes parts for as long as that makes them more square.
 * @param {Tile[]} parts
 * @param {Box} box
 */
function squarified(parts, { x, y, width, height }) {
  const left = parts.filter((part) => part.size > 0).sort((a, b) => b.size - a.size);
  const sum = (/** @type {Tile[]} */ some) => some.reduce((total, part) => total + part.size, 0);
  const scale = (width * height) / sum(left);
  /** @type {[Tile, Box][]} */
  const tiles = [];
  while (left.length && width > 0 && height > 0) {
    const isColumn = width >= height;
    const side = isColumn ? height : width;
    const thickness = (/** @type {number} */ count) => (sum(left.slice(0, count)) * scale) / side;
    const worst = (/** @type {number} */ count) =>
      Math.max(...left.slice(0, count).map((part) => Math.abs(Math.log((part.size * scale) / thickness(count) ** 2))));
    let count = 1;
    while (count < left.length && worst(count + 1) <= worst(count)) count++;
    const thick = thickness(count);
    let along = 0;
    for (const part of left.splice(0, count)) {
      const long = (part.size * scale) / thick;
      tiles.push([
        part,
        isColumn ? { x, y: y + along, width: thick, height: long } : { x: x + along, y, width: long, height: thick },
      ]);
      along += long;
    }
    [x, y, width, height] = isColumn ? [x + thick, y, width - thick, height] : [x, y + thick, width, height - thick];
  }
  return tiles;
}
