"""A native desktop client for chat models."""
