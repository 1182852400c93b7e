"""Times each stage beside its baseline. docs/benchmarks.md has the method."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed.bench import Bench, Failed, Skipped
from benchmarks.speed.rows import table
from benchmarks.speed.stages import OPT_IN, STAGES


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=__doc__,
        epilog="\n".join(f"  {name:<16}{stage.__doc__}" for name, stage in STAGES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("stages", nargs="*", help=f"by default all but {', '.join(OPT_IN)}")
    parser.add_argument("--resnet", type=_existing, help="a trained resnet9ch run or checkpoint")
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.stages if name not in STAGES]:
        parser.error(f"there is no stage {unknown[0]}; choose from {', '.join(STAGES)}")

    rows, notes, failed = [], [], False
    with tempfile.TemporaryDirectory(prefix="iliar-bench-") as folder:
        bench = Bench(Path(folder), arguments.resnet)
        for name in arguments.stages or [name for name in STAGES if name not in OPT_IN]:
            began_s = time.perf_counter()
            try:
                for row in STAGES[name](bench):
                    rows.append((name, row))
                    print(name, *filter(None, row.cells()), sep="; ", file=sys.stderr)
            except Skipped as reason:
                notes.append(f"Skipped in {name}: {reason}")
            except Failed as error:
                notes.append(f"Failed in {name}: {error}")
                failed = True
            print(f"{name} took {time.perf_counter() - began_s:.0f} s", file=sys.stderr)
    print(table(rows), *notes, sep="\n\n")
    sys.exit(failed)


def _existing(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"there is nothing at {path}")
    return path


if __name__ == "__main__":
    main()
