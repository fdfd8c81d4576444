"""The list of chats, and how they are sorted into it."""
