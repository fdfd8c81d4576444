"""A module for each format that can be exported. Each yields its text in small pieces."""

CHAT_END = "]}\n"  # the last piece of a chat, in the formats that have a line for each
