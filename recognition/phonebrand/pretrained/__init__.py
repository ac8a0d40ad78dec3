"""Fetches pretrained networks into the weights folder, as ONNX files."""
