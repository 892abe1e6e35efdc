"""Key terms from a contract."""
