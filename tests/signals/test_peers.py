"""The methods that the benchmark compares with give their reference figures."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.signal_peers import ears_baseline, epitweetr_baseline


def test_ears_gives_the_bounds_of_the_r_package_surveillance():
    counts = np.array([1, 1, 1, 3, 3, 1, 2, 1, 0, 3, 3])
    mean, spread = ears_baseline(counts, lag=0)
    assert (mean + stats.norm.ppf(0.95) * spread)[-4:] == pytest.approx([3.278854, 3.278854, 3.436517, 3.855617])
    assert ears_baseline(counts)[0][-1] == counts[1:8].mean()


def test_epitweetr_weights_a_past_spike_down():
    mean, spread = epitweetr_baseline(np.array([3, 5, 4, 20, 4, 6, 5, 0]))
    assert (mean + stats.t.ppf(0.975, 6) * spread)[-1] == pytest.approx(7.233922)
