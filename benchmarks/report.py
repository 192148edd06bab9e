"""A report's size and speed in headless Chromium: `python benchmarks/report.py RUN_DIR [PICTURE.png]`."""

import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

FRAME_MS = """async (action) => {
  const root = document.querySelector(".variant"), slider = root.querySelector("[data-control=frame]"), times = [];
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  for (let step = 0; step < 24; step++) {
    const started = performance.now();
    slider.value = step;
    if (action === "zoom") root.querySelector("canvas").dispatchEvent(new WheelEvent("wheel", { deltaY: -40 }));
    else slider.dispatchEvent(new Event("input"));
    await painted();
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b)[12];
}"""


def main(run: Path, picture: str | None = None) -> None:
    report = run.absolute() / "report.html"
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium"), "args": ["--host-resolver-rules=MAP * ~NOTFOUND"]}
        page = playwright.chromium.launch(**options).new_page(offline=True, viewport={"width": 1240, "height": 1190})
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("[data-state=drawn]")
        print(f"{report.stat().st_size / 1e6:.1f} MB, all drawn after {time.perf_counter() - started:.1f} s")
        if picture:
            page.screenshot(path=picture)
        for action in ("another hour", "zoom"):
            print(f"{action}: {page.evaluate(FRAME_MS, action):.0f} ms a frame")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
