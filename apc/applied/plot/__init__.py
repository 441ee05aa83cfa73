"""Figures of the applied tools' results. Users reach them through `apc.plot`."""
