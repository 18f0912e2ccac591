"""Runs the benchmarks one after another, each in a process of its own."""

import argparse
import subprocess
import sys
from pathlib import Path

BENCHMARKS = [
    "tagging",
    "intake",
    "collect",
    "search",
    "signal_speed",
    "interfaces",
    "load",
    "signals",
    "stories",
    "unseen",
    "crashes",
    "methods",
    "training",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of real news, labels and pages")
    parser.add_argument("--annif", required=True, help="a Python that has annif[omikuji]")
    options = parser.parse_args()
    if not Path(options.data).is_dir():
        sys.exit(f"There is no folder {options.data}. docs/benchmarks.md says what it must hold.")
    failed = []
    for name in BENCHMARKS:
        print(f"\n== {name} ==", flush=True)
        peer = ["--annif", options.annif] if name == "tagging" else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", "--data", options.data, *peer]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
