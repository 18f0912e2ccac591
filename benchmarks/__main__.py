"""Runs the benchmarks one after another, each in a process of its own."""

import argparse
import subprocess
import sys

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
    "crashes",
    "methods",
    "training",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of real news, labels and pages")
    parser.add_argument("--annif", required=True, help="a Python that has annif[omikuji]")
    options = parser.parse_args()
    failed = []
    for name in BENCHMARKS:
        print(f"\n== {name} ==", flush=True)
        peer = ["--annif", options.annif] if name == "tagging" else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", "--data", options.data, *peer]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
