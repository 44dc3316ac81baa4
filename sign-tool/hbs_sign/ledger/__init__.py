"""What keeps a one-time key from being used twice. docs/key-state.md gives the protocol."""
