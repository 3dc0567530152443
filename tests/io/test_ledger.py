import itertools
import logging

import pytest

from l2g.io import ledger


@pytest.mark.parametrize(
    ("seconds_each", "total", "told"),
    [
        (0.1, 8, []),
        (3, 8, ["Work: 1 of 8, about 21 s left", "Work: 5 of 8, about 9 s left"]),
        (3, None, ["Work: 1", "Work: 5"]),
    ],
)
def test_progress_is_told_only_of_work_that_lasts(monkeypatch, caplog, seconds_each, total, told):
    monkeypatch.setattr(ledger.time, "monotonic", itertools.count(0, seconds_each).__next__)
    with caplog.at_level(logging.INFO, "l2g"):
        assert list(ledger.progress("abcdefgh", "Work", total)) == list("abcdefgh")
    assert caplog.messages == told
