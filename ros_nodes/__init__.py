"""The ROS 2 nodes, installed as `iliar_solution`: message in, call into iliar, message out."""

import os

# A node's matrices are small, and idle BLAS threads spin on the cores that the others need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

PACKAGE = "iliar_solution"
