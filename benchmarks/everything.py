"""Print every table of docs/performance.md, one benchmark after another. It takes about an hour.

pip install -e ".[test,peers]"
python benchmarks/everything.py [--libmep EXECUTABLE] [NAME ...]
"""

import argparse
import subprocess
import sys
from pathlib import Path

NAMES = (
    "everyday", "scoring", "history", "trends", "patch", "train", "mep_speed",
    "mep_accuracy", "svr_tuning", "intervals", "cell_functions",
    "templates", "quality_control", "sharing", "planning",
    "train_accuracy", "adapting", "window",
)  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=NAMES, help=", ".join(NAMES))
    parser.add_argument("--libmep", help="see mep_speed.py")
    options, failed = parser.parse_args(), []
    for name in options.names:
        print(f"\n## {name}\n", flush=True)
        extra = ["--libmep", options.libmep] if name == "mep_speed" and options.libmep else []
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py"), *extra]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
