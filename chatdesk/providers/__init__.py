"""Where replies come from: protocols, the transport and the built-in model."""

# Each module of `protocols`, with its title. The command line reads this, so nothing is imported here.
PROTOCOLS = {
    "openai": "Chat Completions",
    "responses": "Responses",
    "anthropic": "Anthropic Messages",
    "gemini": "Gemini",
}
