"""Running trials, storing them, and turning them into a verdict."""
