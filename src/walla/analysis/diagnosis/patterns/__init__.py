"""What goes with failure: lengths, goal values, and users' acts."""
