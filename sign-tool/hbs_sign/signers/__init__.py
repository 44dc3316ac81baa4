"""Whatever makes a signature: a key file, a command, or a signature made elsewhere."""
