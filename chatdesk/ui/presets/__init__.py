"""Presets in the window."""
