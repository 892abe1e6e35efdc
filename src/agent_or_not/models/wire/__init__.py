"""The three wire formats: pure encoders of requests and decoders of replies."""
