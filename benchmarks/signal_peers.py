"""EARS C2 and epitweetr's method, written from their formulas. Counts have a row for each day."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

DAYS = 7


def ears_baseline(counts: np.ndarray, lag: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Each day's mean and standard deviation. A lag of 0 is C1, and of 2 is C2."""
    past = _past(counts, lag)
    return past.mean(axis=-1), past.std(axis=-1, ddof=1)


def epitweetr_baseline(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each day's mean and the standard deviation of a prediction, with past spikes weighted down."""
    past = _past(counts, 0)
    deviations = past - past.mean(axis=-1, keepdims=True)
    squares = (deviations**2).sum(axis=-1, keepdims=True)
    without_each = np.sqrt(np.maximum(squares - deviations**2 * DAYS / (DAYS - 1), 1e-12) / (DAYS - 2))
    residuals, limit = deviations / (without_each * np.sqrt(1 - 1 / DAYS)), stats.t.ppf(0.95, DAYS - 2)
    weights = (limit / np.maximum(residuals, limit)) ** 4
    weights *= DAYS / weights.sum(axis=-1, keepdims=True)
    mean = (weights * past).mean(axis=-1)
    variance = (weights * (past - mean[..., None]) ** 2).sum(axis=-1) / (DAYS - 1)
    return mean, np.sqrt(variance * (1 + 1 / DAYS))


BASELINES = {"EARS C2": ears_baseline, "epitweetr": epitweetr_baseline}


def _past(counts: np.ndarray, lag: int) -> np.ndarray:
    unknown = np.full((DAYS + lag, *counts.shape[1:]), np.nan)
    return sliding_window_view(np.concatenate([unknown, counts]), DAYS, axis=0)[: len(counts)]
