import networkx as nx
import numpy as np
import pytest

import orchestrator
from tests.support import ROOT, write

VARIANT = "files-quiet.xml_alpha-0.2"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHESTRATOR_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="module")
def run(swept):
    return orchestrator.open_run(swept.folder)


def test_the_series_are_the_augmented_counts_and_their_distances_go_by_road(run, swept):
    series, network = run.series(variant=VARIANT, replication=1), run.network(VARIANT)
    rows = swept["augmented_counts"].query("variant == @VARIANT and replication == 1")
    assert series.counts.shape == (4, 4) and series.begin_s.tolist() == [0, 900, 1800, 2700]
    for column, (sensor, edge, _) in enumerate(series.sensors.itertuples(index=False)):
        assert series.counts[:, column].tolist() == rows[rows["sensor_id"] == sensor]["count"].tolist()
        by_road = nx.single_source_dijkstra_path_length(network, edge, weight="length_m")
        assert series.distance_m[column] == pytest.approx([by_road.get(it, np.inf) for it in series.sensors["edge_id"]])
    weights = series.adjacency(sigma_m=300)
    assert (weights.diagonal() == 1).all() and ((weights > 0) == (series.distance_m < 455.2)).all()


def test_the_network_has_every_driven_turn_and_the_grids_lengths(run):
    network, turns = run.network(VARIANT), run.table("turn_counts", variant=VARIANT)
    assert all(map(network.has_edge, turns["from_edge"], turns["to_edge"]))
    assert network.edges["A1B1", "B1C1"]["length_m"] == pytest.approx(150, abs=0.1)
    assert network.in_degree("D3top3") == 0


def test_mistakes_name_their_cause(run, city):
    with pytest.raises(orchestrator.BadInputError, match="Name one of the run's variants: files-busy"):
        run.series()
    with pytest.raises(orchestrator.BadInputError, match="no replication 7"):
        run.table("edge_metrics", replication=7)
    with pytest.raises(orchestrator.BadInputError, match=r'demand\.vehicle: unknown key\. Did you mean "vehicles"'):
        orchestrator.submit(
            write(city / "s.yaml", "{name: s, network.builtin: namur}"), {"demand.vehicle": np.int64(5)}
        )
    with pytest.raises(orchestrator.BadInputError, match="is not a run's folder"):
        orchestrator.open_run(city)


def test_a_run_of_format_1_opens():
    old = orchestrator.open_run(ROOT / "tests/data/run_format_1")
    assert old.variants == ["base"] and old.series().counts.sum() > 0
