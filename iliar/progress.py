"""Progress bars that also suit a log file."""

import sys

from tqdm import tqdm


def progress_bar(title: str, total: float | None, unit: str) -> tqdm:
    return tqdm(
        desc=title,
        total=total,
        unit=unit,
        dynamic_ncols=True,
        miniters=1,
        mininterval=0.1 if sys.stderr.isatty() else 10,
    )
