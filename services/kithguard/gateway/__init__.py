"""Routes an image to its communities and returns one verdict."""
