"""The app among other programs: launches, the tray, notifications and input methods."""
