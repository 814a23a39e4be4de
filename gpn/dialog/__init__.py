"""Two agents who talk about a clip: Q-BOT, who sees only its ends, asks, and A-BOT answers."""
