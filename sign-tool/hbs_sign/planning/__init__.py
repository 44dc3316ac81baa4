"""What a key and its tuning cost: on this machine to sign, and on a board to verify."""

from .boot_cost import BOARDS, CORES, DEFAULT_BOARD, PROFILES, Cost, Target, verify_cost

__all__ = [
    "BOARDS",
    "CORES",
    "DEFAULT_BOARD",
    "PROFILES",
    "Cost",
    "Target",
    "verify_cost",
]
