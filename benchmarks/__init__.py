"""Measurements of speed and quality. `make bench` runs them all."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `newsmesh` command does
