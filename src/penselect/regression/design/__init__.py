"""From a user's table and target to the numbers of a regression."""
