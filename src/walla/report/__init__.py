"""Results for people and other programs: terminal, HTML, Markdown and JUnit."""
