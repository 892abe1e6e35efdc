"""What all arms share: the records, the meter and the tool runtime."""
