"""The open cases, the most urgent first."""
