"""Time and memory of the main job: `python benchmarks/main_job.py`. Prints a Markdown table."""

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


def main() -> None:
    print("| Run | Wall time | Peak memory | Status | Teleports | Mean trip | Mean time loss |")
    print("|---|---|---|---|---|---|---|")
    with TemporaryDirectory() as home:
        row("`quickstart`, empty cache", SCENARIOS / "quickstart.yaml", Path(home))
    with TemporaryDirectory() as home:
        row("`namur_100k`, empty cache", NAMUR, Path(home))
        row("Repeated", NAMUR, Path(home))
        row("`matching.alpha=0.5`", NAMUR, Path(home), "matching.alpha=0.5")


if __name__ == "__main__":
    main()
