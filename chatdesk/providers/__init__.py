"""Where replies come from: protocols, the transport and the built-in model."""
