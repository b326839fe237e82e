"""What is known at each point of a dialogue, computed alike for logs and live dialogues."""
