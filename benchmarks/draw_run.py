"""The README's picture of a run: `python benchmarks/draw_run.py RUN_DIR PICTURE.png`."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapely
import sumolib
from matplotlib.collections import LineCollection


def main(run: Path, picture: Path) -> None:
    summary = json.loads((run / "summary.json").read_text())
    network = sumolib.net.readNet(str(run / "sumo/base/0/network.net.xml.gz"))
    shapes = {edge.getID(): np.array(edge.getShape()) / 1000 for edge in network.getEdges()}
    metrics = pd.read_parquet(run / "edge_metrics.parquet")
    daily = metrics.query("replication == 0").groupby("edge_id")["count"].sum().reindex(shapes, fill_value=0)
    daily = daily.sort_values()
    virtual = pd.read_parquet(run / "virtual_sensors.parquet").dropna(subset="virtual_edge_id")

    figure, axes = plt.subplot_mosaic(
        "mmm.a;mmm.b", figsize=(12, 6.2), width_ratios=[1, 1, 1, 0.02, 2], layout="constrained"
    )
    roads = LineCollection([shapes[it] for it in daily.index], array=daily, cmap="turbo", norm="linear")
    roads.set_linewidth(0.35 + 3 * np.sqrt(daily / daily.max()) * (daily > 300))
    axes["m"].add_collection(roads)
    for column, label, style in (
        ("edge_id", "sensor", {"color": "black", "s": 9}),
        ("virtual_edge_id", "virtual sensor", {"facecolor": "white", "edgecolor": "black", "s": 11, "linewidth": 0.6}),
    ):
        middles = [shapely.LineString(shapes[it]).interpolate(0.5, normalized=True).coords[0] for it in virtual[column]]
        axes["m"].scatter(*np.transpose(middles), label=label, zorder=3, **style)
    axes["m"].set(aspect=1, xlabel="km", ylabel="km")
    axes["m"].legend(loc="upper center", bbox_to_anchor=(0.5, 1.07), ncols=2, frameon=False)
    figure.colorbar(roads, ax=axes["m"], label="vehicles a day", shrink=0.7)

    last = metrics["replication"].max()
    trips = pd.read_parquet(run / "trips.parquet").query("replication == 0")
    kinds = dict(list(trips.groupby("kind")["depart"]))
    axes["a"].hist([it / 3600 for it in kinds.values()], bins=48, range=(0, 24), stacked=True, label=list(kinds))
    axes["a"].set(title="Departures", ylabel="trips each half hour", xlim=(0, 24), xticks=range(0, 25, 3))
    for column, label in (("edge_id", "sensors"), ("virtual_edge_id", "virtual sensors")):
        counts = metrics[(metrics["replication"] == last) & metrics["edge_id"].isin(virtual[column])]
        profile = counts.groupby("begin")["count"].sum() / len(virtual)
        axes["b"].plot(profile.index / 3600, profile, label=label)
    axes["b"].set(title=f"Mean simulated count, replication {last}", xlabel="hour", ylabel="vehicles an interval")
    axes["b"].set(xlim=(0, 24), xticks=range(0, 25, 3))
    for name in "ab":
        axes[name].legend(frameon=False)
    kind = "schematic network, " if summary["network"]["schematic"] else ""
    figure.suptitle(f"{summary['name']}: {kind}synthetic people, simulated traffic")
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
