from pathlib import Path

OFFSET = float(Path(__file__).with_name("offset.txt").read_text())
