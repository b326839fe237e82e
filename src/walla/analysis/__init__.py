"""What stored dialogues show: summaries, findings, comparisons and model scores."""
