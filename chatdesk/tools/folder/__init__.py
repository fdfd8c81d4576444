"""The tools that need no set-up: list, search and read in one folder."""
