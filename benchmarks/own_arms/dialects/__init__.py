"""The three APIs as the proxy serves them: a request is read into ours, and our reply written back."""
