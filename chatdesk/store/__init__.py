"""What chatdesk remembers: chats and settings in one SQLite file, keys in the system keyring."""
