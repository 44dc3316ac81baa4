"""What keeps a one-time key from being used twice. docs/design/key-state.md gives the protocol."""
