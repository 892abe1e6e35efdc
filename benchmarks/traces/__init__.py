"""Reading a trial's log: its steps, its timeline, its failure and its risky moves."""
