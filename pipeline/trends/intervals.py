"""How uncertain a share is."""

import numpy as np

Z_95 = 1.959964


def wilson(part: np.ndarray, whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for part / whole, which stays sound at small counts and at 0. `whole` is above 0."""
    centre = part + Z_95**2 / 2
    margin = Z_95 * np.sqrt(part * (whole - part) / whole + Z_95**2 / 4)
    low, high = (centre - margin) / (whole + Z_95**2), (centre + margin) / (whole + Z_95**2)
    return np.where(part == 0, 0, low), np.where(part == whole, 1, high)
