"""Rules and the judge."""
