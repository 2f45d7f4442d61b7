import pytest

from probe.read.pool import Pool


@pytest.mark.parametrize("count", [0, 5, 17, 81, 275])
def test_a_schedule_holds_every_item_once(count):
    assert sorted(position for position, _ in Pool().schedule(count)) == list(range(count))


def test_neighbouring_releases_go_to_one_worker(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    schedule = Pool().schedule(60)
    assert [lane for _, lane in sorted(schedule)] == [0] * 30 + [1] * 30
    assert [lane for _, lane in schedule[:4]] == [0, 1, 0, 1]
