"""The three ways to a model: a local server, a provider, or the built-in one."""
