"""The arms built around one schema call: pipeline, repair and hybrid."""
