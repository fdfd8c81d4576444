"""Lists that typing narrows: the palette, the model picker and the outline."""
