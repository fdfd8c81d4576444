"""The general parts that every screen is built from."""
