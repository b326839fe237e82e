"""Users who talk aloud. The libraries of the `speech` extra are imported on use."""
