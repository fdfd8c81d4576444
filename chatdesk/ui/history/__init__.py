"""The history as a whole: its trash, its backups, and its ways in and out."""
