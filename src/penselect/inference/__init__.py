"""Test statistics, significance thresholds and false discovery rates."""
