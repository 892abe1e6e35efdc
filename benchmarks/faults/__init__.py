"""Seeded faults in tools and in the transport, and how the arms react to them."""
