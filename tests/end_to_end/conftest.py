import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import HOSTILE, run_without_ray, write

ROUTES = {"A0B0": "D2right2", "A2B2": "C0bottom2", "B0B1": "C3top2", "D1C1": "A3left3"}


@pytest.fixture(scope="session")
def swept(tmp_path_factory, grid_file):
    """A finished run on the grid, with counts: quiet and busy traffic, each with two values of alpha."""
    folder = tmp_path_factory.mktemp("swept")
    shutil.copy(grid_file, folder)
    for name, first in (("quiet", 0.03), ("busy", 0.09)):
        flows = (
            f'<flow id="{start}" end="3000" probability="{0.03 if number else first}" from="{start}" to="{end}"/>'
            for number, (start, end) in enumerate(ROUTES.items())
        )
        write(folder / f"{name}.xml", f"<routes>{''.join(flows)}</routes>")
    sensors = dict(zip((HOSTILE, "007", "b", "c"), ROUTES, strict=True))
    write(folder / "sensors.csv", "\n".join(["sensor_id,edge_id", *map(",".join, sensors.items())]))
    counts = (f"{name},{begin},{begin + 900},{20 + begin // 300}" for name in sensors for begin in range(0, 2700, 900))
    write(folder / "counts.csv", "\n".join(["sensor_id,begin,end,count", *counts]))
    scenario = f"""
        name: '{HOSTILE}'
        replications: 3
        network: {{file: grid.net.xml}}
        simulation: {{end: 3600, interval: 900}}
        sensors: {{file: sensors.csv}}
        counts: {{file: counts.csv, generated: true}}
        sweep: {{demand.files: [quiet.xml, busy.xml], matching.alpha: [0.2, 0.9]}}"""
    return run_without_ray(write(folder / "s.yaml", scenario), folder / "run")


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        # No name resolves, so the browser cannot reach its own makers either.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


@pytest.fixture
def open_report(browser):
    """Opens a run's report offline. The test fails if the page has an error or asks for anything else."""
    page, complaints = browser.new_page(offline=True, viewport={"width": 1300, "height": 900}), []
    page.on("pageerror", complaints.append)
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or complaints.append(request.url))

    def opened(folder):
        page.goto((folder / "report.html").as_uri())
        page.wait_for_selector("[data-state=drawn]")
        return page

    yield opened
    page.close()
    assert complaints == []
