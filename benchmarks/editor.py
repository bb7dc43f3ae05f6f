"""How long the editor takes from a click to the rows being drawn: `python -m benchmarks.editor`. It needs Chromium.

It opens the 16 MB Palworld world, or a generated one, and a save whose containers have 100,000 members each.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import structops as so
from benchmarks.runner import CORPUS
from benchmarks.world import generated_world

MEMBERS, NODES = 100_000, 150
_WORLD = CORPUS / "saves/files/localcc+gvas/palworld_zlib_twice.sav"
# Clicks, and waits until the tree has changed and a frame has been drawn.
_TIME_A_CLICK = """element => new Promise(resolve => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        if (!document.querySelector("[role=tree]")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(document.getElementById("view"), {childList: true});
    element.click();
})"""


class Item(so.Struct):
    Id: so.Name = "None"
    Count: so.Int32 = 0


class Wide(so.Object):
    Numbers: list[so.Int32]
    Items: list[Item]
    ByName: dict[str, Item]
    ByGuid: dict[so.Guid, so.Int32]


def _wide() -> Wide:
    items = [Item(Id=f"Item{number}", Count=number + 1) for number in range(MEMBERS)]
    guids = {so.Guid(f"{number:032X}"): number for number in range(MEMBERS)}
    return Wide(Numbers=list(range(MEMBERS)), Items=items, ByName={one.Id: one for one in items}, ByGuid=guids)


def _open_all(page: Page, holder: str, depth: int, times: list[tuple[float, str]]) -> None:
    """Every node of the first two levels and the first and last below those, each closed again afterwards."""
    rows = page.locator(f"[aria-level='{depth}'][aria-expanded]")
    paths = [path for path in rows.evaluate_all("all => all.map(one => one.dataset.path)") if path.startswith(holder)]
    for path in paths if depth < 3 else dict.fromkeys(paths[:1] + paths[-1:]):
        find = "path => [...document.querySelectorAll('[data-path]')].find(one => one.dataset.path === path).firstChild"
        times.append((page.evaluate_handle(find, path).evaluate(_TIME_A_CLICK), path))
        if depth < 5 and len(times) < NODES:
            _open_all(page, path, depth + 1, times)
        page.evaluate_handle(find, path).evaluate(_TIME_A_CLICK)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        Path(folder, "World.sav").write_bytes(_WORLD.read_bytes() if _WORLD.exists() else generated_world(16_000_000))
        so.save_game(_wide(), Path(folder, "Wide.sav"))
        command = [sys.executable, "-m", "structops", "ui", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                program = os.environ.get("STRUCTOPS_BROWSER") or shutil.which("chromium")
                page = playwright.chromium.launch(executable_path=program).new_page()
                page.goto(server.stdout.readline().split()[-1])
                for name in ("World.sav", "Wide.sav"):
                    first, times = (
                        page.get_by_role("button", name=name).evaluate(_TIME_A_CLICK),
                        list[tuple[float, str]](),
                    )
                    _open_all(page, "", 1, times)
                    times.sort()
                    print(f"{name}: first level {first:.0f} ms; of {len(times)} nodes, the median", end=" ")
                    print(f"{times[len(times) // 2][0]:.0f} ms and the slowest {times[-1][0]:.0f} ms ({times[-1][1]})")
            finally:
                server.kill()


if __name__ == "__main__":
    main()
