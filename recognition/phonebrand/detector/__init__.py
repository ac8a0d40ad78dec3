"""Faster R-CNN with anchors clustered from the data (Dong et al.), for any labelled boxes."""
