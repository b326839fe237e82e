"""The bot's side: Python bots, connectors to deployed ones, and learned policies."""
