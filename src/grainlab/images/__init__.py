"""Image files, value ranges and the images that need no download."""
