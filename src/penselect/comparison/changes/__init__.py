"""The engine of a comparison: which pairs differ between conditions, and how alike the conditions are."""
