"""What developers run on the product. Tests import from here, and nothing here imports a test."""
