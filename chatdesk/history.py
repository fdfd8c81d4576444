"""`chatdesk import`, `export` and `search`."""
