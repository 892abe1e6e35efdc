"""The built-in tasks, and the readers for users' task and case files."""
