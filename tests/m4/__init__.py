from pathlib import Path

FIRMWARE = Path(__file__).with_name("firmware")
