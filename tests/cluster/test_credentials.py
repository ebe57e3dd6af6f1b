import cloudpickle
import dask
import fsspec
import pytest

import chessdask as cd


@pytest.mark.parametrize("analysis", [cd.memory, cd.growth])
def test_no_task_carries_the_callers_storage_settings(analysis, small_dataset, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "memory", {"secret": "not-for-workers"})
    sent = []

    def scheduler(graph, keys, **_):
        sent.append(cloudpickle.dumps(graph))
        return dask.get(graph, keys)

    with dask.config.set({"scheduler": scheduler, "chessdask.scratch": "memory://scratch"}):
        analysis(cd.open_games(small_dataset))
    assert any(b"memory://scratch" in graph for graph in sent)
    assert not any(b"not-for-workers" in graph for graph in sent)
