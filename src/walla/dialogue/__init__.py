"""Acts, domains, goals and the store: what every other package talks about."""
