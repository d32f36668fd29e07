"""Robust tests of each term, and stepwise selection by their false discovery rate."""
