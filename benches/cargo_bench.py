"""Runs one of the Rust benchmarks in this folder and reads the JSON that it prints."""

import json
import subprocess
from pathlib import Path
from typing import Any


def run(name: str, *arguments: int) -> Any:
    command = ["cargo", "bench", "--quiet", "--bench", name, "--", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
