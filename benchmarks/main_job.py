"""Time and memory of the main job: `python benchmarks/main_job.py [DATA]`. Prints a Markdown table."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SCENARIOS, submit

NAMUR = SCENARIOS / "namur_100k.yaml"


def row(label: str, scenario: Path, home: Path, *overrides: str) -> None:
    run = submit(scenario, home, *overrides)
    worst = max(run.summary["simulations"], key=lambda it: it["teleports"])
    print(
        f"| {label} | {run.seconds:.1f} s | {run.peak_gb:.1f} GB | {run.summary['status']} | {worst['teleports']:,} "
        f"| {worst['mean_trip_m'] / 1000:.1f} km | {worst['mean_time_loss_s']:.0f} s |",
        flush=True,
    )


def main(data: Path | None) -> None:
    print("| Run | Wall time | Peak memory | Status | Teleports | Mean trip | Mean time loss |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as home:
        row("`quickstart`, empty cache", SCENARIOS / "quickstart.yaml", Path(home))
    with TemporaryDirectory() as home:
        row("`namur_100k`, empty cache", NAMUR, Path(home))
        row("Repeated", NAMUR, Path(home))
        row("`matching.alpha=0.5`", NAMUR, Path(home), "matching.alpha=0.5")
        row("`demand.routing=free_flow`", NAMUR, Path(home), "demand.routing=free_flow")
        if data:
            brussels = f"network.file={data / 'brussels/brussels_2013.net.xml.gz'}"
            row("Real Brussels network, model cached", NAMUR, Path(home), brussels)
            trips = f"demand.files={data / 'brussels/trips_100k.xml.gz'}"
            row("The same with 100,000 trips from a file", NAMUR, Path(home), brussels, trips)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
