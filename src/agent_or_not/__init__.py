"""Does this task need an agent? Run the same cases both ways and get a verdict."""
