"""Users' tables, in files and in memory."""
