"""New runs made from a stored one, with no model: replay and rescore."""
