"""Reading where the sensors are: a table, or SUMO's detectors."""

from pathlib import Path

import pandas as pd

from models.errors import InputError
from models.sensors.settings import SensorColumns
from models.settings import column_name
from models.words import YES_OR_NO
from workers import cells
from workers.sumo import xml_files
from workers.table_file import read_table, require_columns

DETECTORS = ("detectorDefinition", "e1Detector", "inductionLoop")
COMPASS = {point: 45.0 * index for index, point in enumerate(("n", "ne", "e", "se", "s", "sw", "w", "nw"))}
RANGES = {"lon": 180, "lat": 90, "bearing": 360}


def read_sensors(path: Path, declared: SensorColumns) -> pd.DataFrame:
    """One row for each sensor: sensor_id, edge_id (or empty), lon, lat, bearing (or NaN), both_directions."""
    names = {role: column_name(name) for role, name in declared}
    if xml_files.looks_like_xml(path):
        found = [
            (it.sourceline, it.get("id", ""), it.get("lane", "").rpartition("_")[0])
            for it in xml_files.elements(path, *DETECTORS)
        ]
        table = pd.DataFrame(found, columns=["line", "sensor_id", "edge_id"]).set_index("line")
    else:
        table = read_table(path, list(names.values()))
        place = ("edge_id",) if names["edge_id"] in table else ("lon", "lat")
        require_columns(
            path, table, [name for role, name in names.items() if role in ("sensor_id", *place) or name != role]
        )
        table = pd.DataFrame({role: table[name] for role, name in names.items() if name in table})
    texts = table.reindex(columns=list(names), fill_value="").astype("str").drop_duplicates()
    sensors, problems = texts.copy(), cells.Problems(path.name)
    for name, limit in RANGES.items():
        values = texts[name].str.casefold().map(COMPASS).astype(float) if name == "bearing" else None
        numbers = pd.to_numeric(texts[name].str.replace(",", ".").str.rstrip("°"), errors="coerce")
        sensors[name] = (numbers if values is None else numbers.fillna(values)).where(
            lambda it, limit=limit: it.abs() <= limit
        )
        problems.check(texts[name], sensors[name].isna() & ~cells.is_missing(texts[name]), f"degrees, up to {limit}")
    both = texts["both_directions"].str.casefold().replace("", "no").map(YES_OR_NO)
    problems.check(texts["both_directions"], both.isna(), "yes or no")
    problems.check(texts["sensor_id"], texts["sensor_id"] == "", "a name")
    problems.check(
        texts["sensor_id"], texts["sensor_id"].duplicated() & (texts["sensor_id"] != ""), "in one place only"
    )
    problems.raise_any()
    if sensors.empty:
        raise InputError(f"{path.name} holds no sensors.")
    return sensors.assign(both_directions=both.astype(bool)).reset_index(drop=True)
