"""Making a finished run's tables and files into inputs for `map` and `match` again."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from models.arrays import Floats
from models.calibration.observations import Observations
from models.journeys import interval_of
from models.road_graph import RoadGraph
from workers.sumo import outputs, programs
from workers.sumo.file_names import CONFIGURATION, VEHICLE_ROUTES


def observations_of(sensors: pa.Table, count_fit: pa.Table, bounds_s: Floats, graph: RoadGraph) -> Observations:
    pairs = sensors.select(["site_id", "edge_id"]).drop_null().to_pandas().drop_duplicates()
    site, ids = pd.factorize(pairs["site_id"])
    row = ids.get_indexer(count_fit["site_id"].to_pandas())
    interval = interval_of(count_fit["begin"].to_numpy(), bounds_s)
    counts, held_out = np.full((len(ids), len(bounds_s) - 1), np.nan), np.zeros(len(ids), dtype=bool)
    counts[row[interval >= 0], interval[interval >= 0]] = count_fit["measured"].to_numpy()[interval >= 0]
    held_out[row] = count_fit["held_out"].to_numpy()
    return Observations(ids.to_numpy(str), held_out, site, graph.index_of(pa.array(pairs["edge_id"])), counts, bounds_s)


def replay_journeys(sumo_folder: Path, graph: RoadGraph, target: Path) -> None:
    """Repeat a simulation, in a copy of its folder, for the journeys that a run of format 1 did not keep."""
    with TemporaryDirectory(dir=target) as scratch:
        copy = shutil.copytree(sumo_folder, Path(scratch, "sumo"))
        programs.run(programs.program("sumo"), f"--configuration-file={CONFIGURATION}", folder=copy)
        outputs.read_journeys(copy / VEHICLE_ROUTES, graph)[0].save(target)
