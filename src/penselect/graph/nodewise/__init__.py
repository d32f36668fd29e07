"""One site as a regression on its neighbors' scores: its terms, their choice and tests, and the fitted equation."""
