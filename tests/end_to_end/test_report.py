"""The report, in headless Chromium."""

from orchestrator.report import page as report
from tests.support import HOSTILE, run_without_ray, write

SHOWN = ".variant:not([hidden])"


def picture(page):
    return page.eval_on_selector(f"{SHOWN} canvas", "canvas => canvas.toDataURL()")


def plotted(page, chart):
    return page.eval_on_selector(f"{SHOWN} [data-chart={chart}]", "chart => chart.data.map(it => it.y)")


def test_the_verdict_comes_first_and_users_text_stays_text(swept, open_report):
    page = open_report(swept.folder)
    verdict = page.inner_text("body > header:first-child")
    assert HOSTILE in verdict and "healthy" in verdict and "The counts are generated" in verdict
    assert page.locator("#injected").count() == 0
    assert page.locator(f"{SHOWN} [data-chart]").count() == page.locator(f"{SHOWN} .js-plotly-plot").count() == 8


def test_a_sensors_profile_shows_the_tables_counts_in_each_variant(swept, open_report):
    page = open_report(swept.folder)
    for variant in (it["name"] for it in swept.summary["variants"][::2]):
        page.select_option("#variant", variant)
        page.wait_for_selector(f"{SHOWN}[data-state=drawn]")
        page.select_option(f"{SHOWN} [data-control=sensor]", label=HOSTILE)
        rows = swept["augmented_counts"].query("variant == @variant and replication == 2 and sensor_id == @HOSTILE")
        physical, virtual = plotted(page, "count")
        assert physical[:3] == [20, 23, 26] and virtual == rows["count"].tolist()


def test_the_map_follows_its_controls_and_tells_a_roads_figures(swept, open_report):
    page = open_report(swept.folder)
    pictures = {picture(page)}
    for act in (
        lambda: page.fill(f"{SHOWN} [data-control=frame]", "3"),
        lambda: page.select_option(f"{SHOWN} [data-control=metric]", "speed"),
        lambda: page.uncheck(f"{SHOWN} [data-control=sensors]"),
        lambda: page.click(f"{SHOWN} [data-zoom='2']"),
        lambda: page.click(f"{SHOWN} .jams button"),
    ):
        act()
        assert picture(page) not in pictures
        pictures.add(picture(page))
    page.hover(f"{SHOWN} canvas")
    first = swept["edge_metrics"].query(f"replication == 0 and variant == '{swept.summary['variants'][0]['name']}'")
    worst = first.groupby("edge_id")["time_loss"].sum().idxmax()
    assert page.inner_text(f"{SHOWN} .tip").startswith(f"Edge {worst}\n")


def test_an_unhealthy_run_with_one_interval_says_so(city, tmp_path, open_report):
    write(city / "r.xml", '<routes><flow id="f" end="60" period="9" from="A0B0" to="B0C0"/>')
    write(city / "r.xml", (city / "r.xml").read_text() + '<trip id="t" depart="0" from="A0B0" to="D3top3"/></routes>')
    scenario = write(city / "s.yaml", "{name: s, network.file: grid.net.xml, demand.files: r.xml}")
    page = open_report(run_without_ray(scenario, tmp_path / "run").folder)
    assert "unhealthy" in page.inner_text("h1") and "1 unroutable" in page.inner_text("header")
    assert "nothing is left to score them on" in page.inner_text("main")


def test_variants_past_the_size_limit_keep_their_row_and_lose_their_details(swept, open_report, monkeypatch):
    whole = (swept.folder / "report.html").stat().st_size
    monkeypatch.setattr(report, "MOST_BYTES", whole - 55_000)
    results = run_without_ray(swept.folder.parent / "s.yaml", swept.folder.parent / "small")
    page = open_report(results.folder)
    assert 0 < page.locator(".variant").count() < 4 == page.locator("body > section:first-of-type tbody tr").count()
    assert "has room for the details of the first" in page.inner_text("body")
