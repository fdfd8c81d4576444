"""Attachments: what a file is, and the form in which a model can take it."""
