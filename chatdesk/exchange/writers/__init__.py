"""A module for each format that can be exported. Each yields its text in small pieces."""
