"""Chats on their way in from other programs, and out to files."""
