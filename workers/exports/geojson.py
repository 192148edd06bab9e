"""Results as GeoJSON, for QGIS and the like."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from workers.job import Facts
from workers.projection import to_degrees

LOCAL_METRES = {"type": "name", "properties": {"name": 'LOCAL_CS["SUMO network",UNIT["metre",1]]'}}


def write_features(
    path: Path, shapes: NDArray[np.object_], properties: pa.Table, network: Facts, notices: Sequence[str]
) -> None:
    """In longitude and latitude or, for a network that is not geo-referenced, in its own metres."""
    head: Facts = {"type": "FeatureCollection", "notices": list(notices)}
    if network["projection"]:
        shapes = shapely.transform(shapes, lambda xy: to_degrees(xy, network))
    else:
        head["crs"] = LOCAL_METRES
    features = (
        f'{{"type": "Feature", "properties": {json.dumps(row, allow_nan=False)}, "geometry": {geometry}}}'
        for row, geometry in zip(properties.to_pylist(), shapely.to_geojson(shapes), strict=True)
    )
    path.write_text(json.dumps(head).removesuffix("}") + ', "features": [\n' + ",\n".join(features) + "\n]}\n")
