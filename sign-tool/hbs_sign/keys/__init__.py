"""Key files, and the encodings of public keys and of detached signatures."""
