"""What lies between a user and a bot: errors, and the medium that carries acts."""
