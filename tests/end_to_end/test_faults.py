"""The quick part of benchmarks/faults.py that needs hosts of its own."""

import faults
import pytest
import rig

pytestmark = pytest.mark.skipif(not rig.can_isolate(), reason="it takes root and iproute2 to make namespaces")


def test_runs_on_a_node_with_its_own_disk_survive_a_kill_of_each_kind(tmp_path):
    faults.kills(tmp_path, count=5, head_cpus=0, longest_pause_s=0.3)


def test_a_full_disk_fails_the_run_that_filled_it_and_no_other(tmp_path):
    faults.full_disk(tmp_path)
