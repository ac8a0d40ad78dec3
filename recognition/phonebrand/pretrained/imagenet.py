"""The scaling of RGB values from 0 to 255 that networks trained on ImageNet expect."""

MEAN = (123.675, 116.28, 103.53)
SPREAD = (58.395, 57.12, 57.375)
