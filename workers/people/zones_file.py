"""Reading zones from GeoJSON."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from models.demand.zones import Zones
from models.errors import InputError
from models.population.settings import ZoneProperties
from models.settings import column_name
from workers import cells
from workers.file_tree import require_size
from workers.job import Facts
from workers.projection import to_metres
from workers.table_file import MAX_BYTES, require_columns


def read_zones(path: Path, names: ZoneProperties, network: Facts | None = None) -> Zones:
    """The shapes come in the `network`'s metres. If that is not geo-referenced, they must be written in them."""
    require_size(path, MAX_BYTES)
    try:
        features = json.loads(path.read_bytes())["features"]
        shapes = shapely.from_geojson([json.dumps(it["geometry"]) for it in features])
        rows = [
            {column_name(key): "" if it is None else str(it).strip() for key, it in row["properties"].items()}
            for row in features
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, shapely.errors.GEOSException) as error:
        raise InputError(f"{path.name} is not a GeoJSON collection of features with shapes: {error}") from None
    table = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype="str").fillna("")
    require_columns(path, table, [names.residents, names.jobs, *([names.id] if names.id != "zone" else [])])
    ids = (
        table[names.id]
        if names.id in table
        else pd.Series([str(it.get("id", n)) for n, it in enumerate(features, 1)], table.index, name="id")
    )
    problems, amounts = cells.Problems(path.name), []
    problems.check(ids, ids.duplicated(), "different for each zone")
    for name in (names.residents, names.jobs):
        amounts.append(cells.numbers(table[name]))
        problems.check(table[name], ~amounts[-1].between(0, 1e12), "a number from 0")
    problems.raise_any()
    if network and network["projection"]:
        if (np.abs(shapely.get_coordinates(shapes)) > (180, 90)).any():
            raise InputError(f"{path.name} is not in longitude and latitude. Save it in WGS 84 (EPSG:4326).")
        shapes = shapely.transform(shapes, lambda degrees: to_metres(degrees, network))
    return Zones(ids.to_numpy(object), np.asarray(shapely.make_valid(shapes)), *(it.to_numpy(float) for it in amounts))
