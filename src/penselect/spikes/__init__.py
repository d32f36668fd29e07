"""Spike trains, their files and their rasters."""
