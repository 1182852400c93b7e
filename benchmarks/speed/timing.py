"""What both sides of a comparison are timed with. It needs only the standard library."""

import json
import pkgutil
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any


def median_call_s(function: Callable[[Any], Any], inputs: Sequence[Any]) -> float:
    """Over one and a half seconds of calls, on each input in turn."""
    durations_s, until_s = [], time.perf_counter() + 1.5
    for item in cycle(inputs):
        began_s = time.perf_counter()
        if began_s > until_s:
            break
        function(item)
        durations_s.append(time.perf_counter() - began_s)
    return statistics.median(durations_s)


def items_per_s(one_pass: Callable[[], int]) -> float:
    """Whole passes over the data for two seconds or more. Each returns its number of items."""
    count, began_s = 0, time.perf_counter()
    while (elapsed_s := time.perf_counter() - began_s) < 2:
        count += one_pass()
    return count / elapsed_s


if __name__ == "__main__":
    function, arguments, answer = sys.argv[1:]
    Path(answer).write_text(json.dumps(pkgutil.resolve_name(function)(*json.loads(arguments))))
