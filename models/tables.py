"""The Arrow schema of each result table. Times are seconds from the scenario's midnight."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

TEXT, WHOLE, REAL = pa.string(), pa.int64(), pa.float64()
INTERVAL = [("begin", REAL), ("end", REAL)]

SCHEMAS = {
    "edge_metrics": pa.schema(
        [
            ("edge_id", TEXT),
            *INTERVAL,
            *((name, WHOLE) for name in ("count", "entered", "left", "departed", "arrived")),
            *(
                pa.field(name, REAL, metadata={"unit": unit})
                for name, unit in (
                    ("speed", "m/s"),
                    ("occupancy", "%"),
                    ("density", "vehicles/km"),
                    ("travel_time", "s"),
                    ("time_loss", "s"),
                )
            ),
            ("teleported", WHOLE),
        ]
    ),
    "turn_counts": pa.schema([("from_edge", TEXT), ("to_edge", TEXT), *INTERVAL, ("count", WHOLE)]),
    "trips": pa.schema(
        [
            *((name, TEXT) for name in ("trip_id", "person_id", "kind", "purpose", "from_edge", "to_edge")),
            ("depart", REAL),
        ]
    ),
    "sensors": pa.schema(
        [
            *((name, TEXT) for name in ("sensor_id", "edge_id", "site_id", "matched_by")),
            *((name, REAL) for name in ("distance_m", "angle")),
            ("doubt", TEXT),
        ]
    ),
    "count_fit": pa.schema(
        [
            ("site_id", TEXT),
            *INTERVAL,
            *((name, REAL) for name in ("measured", "simulated", "geh")),
            ("held_out", pa.bool_()),
        ]
    ),
    "virtual_sensors": pa.schema(
        [
            *((name, TEXT) for name in ("method", "sensor_id", "edge_id", "virtual_edge_id")),
            ("hops", WHOLE),
            ("score", REAL),
            ("rank", WHOLE),
            *((name, REAL) for name in ("distance_m", "held_out_rmse", "held_out_mae", "held_out_relative_mae")),
        ]
    ),
    "augmented_counts": pa.schema(
        [("sensor_id", TEXT), ("edge_id", TEXT), *INTERVAL, ("count", WHOLE), ("origin", TEXT)]
    ),
}


def make(name: str, columns: Mapping[str, object]) -> pa.Table:
    return pa.table(dict(columns), schema=SCHEMAS[name])


def write(folder: Path, name: str, table: pa.Table) -> None:
    pq.write_table(table, folder / f"{name}.parquet")


def read(folder: Path, name: str) -> pa.Table:
    with pq.ParquetFile(folder / f"{name}.parquet") as file:
        return file.read()
