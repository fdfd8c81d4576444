"""One message sent to several models, whose replies stand side by side."""
