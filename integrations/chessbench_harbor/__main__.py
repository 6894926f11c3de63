"""Prints the folder of the Harbor task: `harbor run -p "$(python -m chessbench_harbor)"`."""

from pathlib import Path

print(Path(__file__).parent / "task")
