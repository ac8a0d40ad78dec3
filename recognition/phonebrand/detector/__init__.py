"""Faster R-CNN with anchors clustered from the data (Dong et al.), for any labelled boxes."""

import os

# Read when PyTorch is imported. Threads that spin make it many times slower on a busy machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
