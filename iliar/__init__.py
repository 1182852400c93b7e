"""Teach a car to drive from its cameras by cloning an expert."""

import os

__version__ = "0.3.2"

# These libraries phone home unless told otherwise before they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Users of mirrors set decades here, which overflows a timer in the hub's HTTP client.
if (_seconds := os.environ.get("HF_HUB_ETAG_TIMEOUT", "")).isdecimal():
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(_seconds), 24 * 3600))

# Their arrays are small here, and their threads would stall each other on a busy machine.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

# Faulting in a new batch by small pages takes longer than augmenting it.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
