"""How like people simulated users are: `scores` for single turns, `realism` for whole dialogues."""
