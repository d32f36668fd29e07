"""Searches over models."""
