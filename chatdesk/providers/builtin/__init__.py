"""The built-in model: getting one onto the disk, and running it in a child process."""
