"""The tools that products use, against a real server."""
