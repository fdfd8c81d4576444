"""Which keys run which commands, and the table that shows them."""
