"""The open chat: its pane and composer, and what joins them to its turns."""
