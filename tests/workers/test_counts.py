"""Counts as cities publish them, through the stage that puts them on the network."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.calibration.cleaning import resample
from models.calibration.observations import Observations
from models.errors import InputError
from tests.support import run_steps, write

NAN = np.nan
SENSORS = "sensor_id,edge_id\n007,A0B0\nNA,B0C0\n"
LONG = "sensor_id,begin,end,count\n007,25200,28800,120\n007,28800,32400,60\nNA,25200,28800,40\nNA,28800,32400,\n"
EXPECTED = [[120, 60], [40, NAN]]


def observe(scenario, *overrides):
    made = run_steps(scenario, *overrides, until="sensors")
    return Observations.load(made.folder), made.facts


def counts_of(city, text, mapping="", sensors=SENSORS, window="begin: 7:00, end: 9:00", name="counts.csv"):
    write(city / "sensors.csv", sensors)
    if text is not None:
        write(city / name, text)
    keys = f"sensors: {{file: sensors.csv}}, counts: {{file: {name}, {mapping}}}, simulation: {{{window}}}"
    return observe(write(city / "s.yaml", f"{{name: s, network: {{file: grid.net.xml}}, {keys}}}"))


def quarters(stamp, scale=1):
    rows = [("007", 7, 30), ("007", 8, 15), ("NA", 7, 10)]
    times = [(name, pd.Timestamp(2024, 3, 14, hour, 15 * part), n) for name, hour, n in rows for part in range(4)]
    return "".join(f"{name},{stamp(time)},{n * scale}\n" for name, time, n in times)


LAYOUTS = {
    "long": (LONG, ""),
    "spreadsheet": ("Counts, March\n\n" + LONG.upper().replace(",", ";").replace("120", "120,0") + ";;;\n", ""),
    "wide by hour": (
        "Loop;Day;07:00-08:00;08:00-09:00\n007;14/03/2024;120;60\nNA;14/03/2024;40;NA\n007;15/03/2024;1;1\n",
        "layout: wide, columns: {sensor_id: loop, date: day}, day: 2024-03-14",
    ),
    "wide by sensor": ("time,007,NA\n7:00,120,40\n8:00,60,-\n", "layout: wide, columns: {begin: time}"),
    "per hour": ("sensor_id,begin,count\n" + quarters(str, 4), "unit: per_hour"),
    "stamped at the end": ("sensor_id,begin,count\n" + quarters(lambda it: it + pd.Timedelta("15min")), "stamp: end"),
    "month first": ("sensor_id,begin,count\n" + quarters(lambda it: f"{it:%m/%d/%Y %I:%M %p}"), ""),
    "spreadsheet days": ("sensor_id,begin,count\n" + quarters(lambda it: it.to_julian_date() - 2_415_018.5), ""),
    "in UTC": (
        "sensor_id,begin,count\n" + quarters(lambda it: f"{it - pd.Timedelta('1h'):%Y-%m-%dT%H:%M}Z"),
        "timezone: Europe/Brussels",
    ),
    "with offset": ("sensor_id,begin,count\n" + quarters(lambda it: f"{it.isoformat()}+01:00"), ""),
    "SUMO detectors": ("Detector;Time;qPKW;qLKW\n007;0;100;20\n007;60;60;0\nNA;0;35;5\n", "offset: 7:00"),
    "edge data": (
        """<data><interval begin="25200" end="28800"><edge id="007" entered="110" departed="10"/>
        <edge id="NA" entered="40"/></interval><interval begin="8:00:00" end="9:00:00"><edge id="007" count="60"/>
        </interval></data>""",
        "",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_counts_and_missing_is_never_zero(city, layout):
    observations, _ = counts_of(city, *LAYOUTS[layout])
    assert observations.ids.tolist() == ["007", "NA"]
    np.testing.assert_allclose(observations.counts, EXPECTED)


@pytest.mark.parametrize("layout", ["long", "wide by sensor"])
def test_an_id_is_the_same_with_another_kind_of_accent_and_space(city, layout):
    text, mapping = LAYOUTS[layout]
    observations, _ = counts_of(city, text.replace("007", "Rue\u0301\u00a01"), mapping, SENSORS.replace("007", "Rué 1"))
    np.testing.assert_allclose(observations.counts, EXPECTED)


@pytest.mark.parametrize("header", ["débit", "de\u0301bit"])
def test_a_declared_column_is_found_with_either_kind_of_accent(city, header):
    observations, _ = counts_of(city, LONG.replace("count", header), "columns: {count: de\u0301bit}")
    np.testing.assert_allclose(observations.counts, EXPECTED)


@pytest.mark.parametrize("name", ["counts.xlsx", "counts.parquet"])
def test_excel_and_parquet_with_real_dates(city, name):
    table = pd.DataFrame({"sensor_id": ["007", "007", "NA"], "count": [120, 60, 40]})
    table["begin"] = pd.to_datetime(["2024-03-01 07:00", "2024-03-01 08:00", "2024-03-01 07:00"])
    table.to_excel(city / name, startrow=2) if name.endswith("xlsx") else table.to_parquet(city / name)
    np.testing.assert_allclose(counts_of(city, None, name=name)[0].counts, EXPECTED)


def test_wrong_records_are_dropped_and_reported_by_reason(city):
    rows = [f"007,{hour * 3600},{20 + hour}" for hour in range(6)] + [f"NA,{hour * 3600},0" for hour in range(8)]
    rows += ["007,0,20", "007,3600,99", "007,21600,4700", "007,25200,-1", "S9,0,5", "007,90000,5"]
    observations, facts = counts_of(city, "\n".join(["sensor_id,begin,count", *rows]), window="end: 8:00")
    np.testing.assert_allclose(observations.counts, [[20, NAN, 22, 23, 24, 25, NAN, NAN], [NAN] * 8])
    assert facts["counts"]["dropped"] == {
        "dead sensor": 8,
        "conflicting duplicate": 2,
        "duplicate": 1,
        "more than the road can carry": 1,
        "negative count": 1,
        "sensor not in use": 1,
        "outside the simulated time": 1,
    }
    assert facts["counts"]["sensors_without_counts"] == ["NA"]


def test_a_typical_weekday_ignores_weekends_spikes_and_outages(city):
    days = pd.date_range("2024-03-04 07:00", periods=14)
    counts = [100, 102, 104, 900, 0, 5, 5, 106, 108, 110, 112, 114, 5, 5]
    text = "sensor_id,begin,count\n" + "".join(f"007,{day},{count}\n" for day, count in zip(days, counts, strict=True))
    observations, facts = counts_of(city, text, "day: weekday, duration: 3600")
    assert observations.counts[0, 0] == 107
    assert facts["counts"]["dropped"].items() >= {"far above other days": 1, "zero unlike other days": 1}.items()


@pytest.mark.parametrize(
    ("day", "stamps", "expected"),
    [
        ("2024-10-27", ["01:00", "02:00", "02:00", "03:00"], [10, 25, 40]),
        ("2024-10-27", ["01:00+02:00", "02:00+02:00", "02:00+01:00", "03:00+01:00"], [10, 25, 40]),
        ("2024-03-31", ["01:00", "02:00", "03:00"], [10, NAN, 30]),
    ],
)
def test_clock_changes(city, day, stamps, expected):
    text = "sensor_id,begin,count\n" + "".join(f"007,{day} {it},{10 * n}\n" for n, it in enumerate(stamps, 1))
    observations, _ = counts_of(
        city, text, "timezone: Europe/Brussels, duration: 3600", window="begin: 1:00, end: 4:00"
    )
    np.testing.assert_allclose(observations.counts[0], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensor_id,begin,count\n007,01/02/2024 07:00,1\n007,01/02/2024 08:00,1", "Set counts.day_first"),
        ("sensor_id,begin,count\n007,2024-01-02 07:00Z,1\n007,2024-01-02 08:00Z,1", "Set counts.timezone"),
        ("sensor_id,begin,count\n007,2024-01-02 07:00,1\n007,2024-01-05 07:00,1", "Set counts.day "),
        ("sensor_id,begin,count\n007,7:00,1", "Set counts.duration"),
        ("sensor_id,begin,cuont\n007,7:00,1", 'no column "count". Is it "cuont"'),
        ("sensor_id,begin,end,count\n007,0,3600,1", "covers no interval.*counts.offset"),
        ("sensor_id,begin,end,count\n007,25200,28800,many", 'count "many"'),
    ],
)
def test_what_is_ambiguous_or_wrong_gets_its_cause(city, text, message):
    with pytest.raises(InputError, match=message):
        counts_of(city, text)


@pytest.mark.parametrize(("declared", "expected"), [("sum", [160, NAN]), ("mean", [80, 60])])
def test_loops_on_one_edge_are_used_only_as_declared(city, declared, expected):
    observations, facts = counts_of(city, LONG + "c,25200,28800,1", sensors=SENSORS.replace("B0C0", "A0B0") + "c,C0D0")
    assert observations.ids.tolist() == ["c"] and "shared_edge" in facts["left_out"]["007"]
    observations, _ = observe(city / "s.yaml", f"sensors.shared_edge={declared}")
    assert observations.ids[0] == "007+NA"
    np.testing.assert_allclose(observations.counts[0], expected)


@given(st.lists(st.tuples(st.integers(1, 5000), st.integers(0, 500)), min_size=1, max_size=20), st.integers(60, 4000))
def test_resampling_keeps_every_vehicle(periods, interval_s):
    duration_s, count = np.array(periods, float).T
    begin_s = np.cumsum(duration_s) - duration_s
    records = pd.DataFrame({"sensor_id": "a", "day": 0, "begin_s": begin_s, "duration_s": duration_s, "count": count})
    bounds_s = np.append(np.arange(0, duration_s.sum(), interval_s), duration_s.sum())
    assert resample(records, pd.Index(["a"]), bounds_s).sum() == pytest.approx(count.sum())


def test_bolognas_published_file_gives_the_prepared_day_and_loses_its_impossible_counts(shared_data, tmp_path):
    folder = shared_data / "bologna"
    scenario = write(
        tmp_path / "s.yaml",
        f"""
        name: s
        network: {{file: {folder}/joined_lanes.net.xml}}
        sensors: {{file: {folder}/processed_traffic_flow.csv, columns: {{sensor_id: codice_spira}}, shared_edge: sum}}
        counts: {{file: {folder}/processed_traffic_flow.csv, layout: wide, day: 2024-01-11,
                 columns: {{sensor_id: codice_spira, date: data}}}}
        """,
    )
    observations, _ = observe(scenario)
    loaded = pd.DataFrame(observations.counts, observations.ids)
    prepared = pd.read_csv(folder / "day_counts.csv").pivot(index="sensor_id", columns="begin", values="count")
    shared = loaded.index.intersection(prepared.index)
    assert len(shared) >= 35
    assert np.mean(loaded.loc[shared].to_numpy() == prepared.loc[shared].to_numpy()) > 0.995
    observations, _ = observe(scenario, "counts.day=2024-02-08")
    assert np.isnan(observations.counts[observations.ids == "2.9 2.10 8 1", 0]).all()


def test_both_wildau_files_give_the_same_counts(shared_data, tmp_path):
    folder = shared_data / "wildau"
    scenario = write(
        tmp_path / "s.yaml", f"{{name: s, sumocfg: {folder}/flow1_Spaet.sumocfg, simulation.interval: 7010}}"
    )
    by_edge, _ = observe(scenario, f"counts.file={folder}/edgedata-file_Wildau.xml")
    detectors = [f"counts.file={folder}/fahrzeuganzahl", f"sensors.file={folder}/detectors.xml"]
    by_detector, _ = observe(scenario, *detectors, "counts.offset=53990", "counts.duration=7010")
    assert len(by_edge.edge) == 18
    assert sorted(zip(by_edge.edge, by_edge.counts[:, 0], strict=True)) == sorted(
        zip(by_detector.edge, by_detector.counts[:, 0], strict=True)
    )
