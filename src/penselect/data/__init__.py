"""Encoding of users' columns, for graphs and regressions alike."""
