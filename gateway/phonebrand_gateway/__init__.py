"""The HTTP API. It imports no ML framework and decodes no pixels."""
