"""Reads a folder of photos with boxes in Pascal VOC, COCO or YOLO."""

from phonebrand.detector.labels.folder import LabelledBoxes, read_boxes
from phonebrand.detector.labels.sheet import Scene

__all__ = ["LabelledBoxes", "Scene", "read_boxes"]
