"""Acts to words and back: a `Speaker` phrases users' turns, and a `Listener` reads text."""
