"""The signing server: who is asking, what they may do, and how much. It needs its extra."""
