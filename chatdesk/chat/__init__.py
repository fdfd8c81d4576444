"""A turn, from the message that is sent to the reply that is stored."""
