"""Results on their way out: text, JSON and files."""
