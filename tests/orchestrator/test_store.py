import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from models.errors import InputError
from orchestrator.cache.store import Store
from orchestrator.planning.steps import Source
from tests.support import write


def fill(folder):
    write(folder / "table.txt", "rows")
    return {"rows": 1}


def test_a_failed_build_publishes_nothing_and_the_next_starts_clean(tmp_path):
    def fail(folder):
        write(folder / "half.txt", "ro")
        raise KeyboardInterrupt

    store = Store(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        store.build("key", fail)
    assert store.find("key") is None
    assert [path.name for path in store.build("key", fill).folder.iterdir()] == ["table.txt"]


def test_an_artifact_that_several_need_at_once_is_built_once(tmp_path):
    def slowly(folder):
        time.sleep(0.2)
        return fill(folder)

    with ThreadPoolExecutor(4) as pool:
        built = list(pool.map(lambda _: Store(tmp_path).build("key", slowly), range(4)))
    assert sorted(it.cached for it in built) == [False, True, True, True]


def test_an_artifact_that_was_cut_short_is_built_again(tmp_path):
    store = Store(tmp_path)
    write(store.build("key", fill).folder / "table.txt", "ro")
    assert store.find("key") is None
    assert (store.build("key", fill).folder / "table.txt").read_text() == "rows"


def test_a_file_edited_after_planning_is_not_stored_under_the_old_key(tmp_path):
    source, store = Source({"a.xml": write(tmp_path / "a.xml", "old")}), Store(tmp_path / "store")
    key = source.key
    write(tmp_path / "a.xml", "new")
    with pytest.raises(InputError, match="changed while it was being read"):
        store.take_in(source)
    assert store.find(key) is None
