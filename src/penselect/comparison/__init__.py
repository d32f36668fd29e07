"""Tests between conditions, and the resampling of graphs."""
