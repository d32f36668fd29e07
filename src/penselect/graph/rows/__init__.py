"""Rows as they come: sorted, in time order, repeated, clustered, counted or weighted."""
