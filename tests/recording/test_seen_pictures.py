from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from iliar.recording.seen_pictures import describe_seen, seen_rows


def frames(count):
    pictures = np.random.default_rng(0).integers(0, 2**32, count)
    table = pd.DataFrame({"picture_crc32": pictures, "recording": np.arange(count) // 5000})
    return SimpleNamespace(table=table), pictures, np.arange(count) // 2000 % 3 > 0


def test_a_short_list_is_exact():
    dataset, pictures, trained = frames(9000)
    assert (seen_rows(describe_seen(pictures[trained]), dataset) == trained).all()


def test_a_long_list_stays_small_and_errs_only_at_the_edges():
    dataset, pictures, trained = frames(300_000)
    description = describe_seen(pictures[trained])
    assert len(description) < 45_000
    assert (seen_rows(description, dataset) != trained).mean() < 0.01


@pytest.mark.parametrize("description", ["", "0:", "x:AAAAAA==", "1:AAA=", "1:é", f"{2**70}:"])
def test_a_damaged_list_says_nothing(description):
    assert seen_rows(description, frames(10)[0]) is None
