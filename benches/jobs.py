"""Times 32 trials that each sleep for a second, on one job and on four.

Run it after `cargo build --release`: python3 benches/jobs.py [PATH_TO_SCOT]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRIALS = 32
SPACE = '[x]\ntype = "float"\nlow = 0.0\nhigh = 1.0\n'


def seconds_to_tune(scot: Path, jobs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "space.toml").write_text(SPACE)
        flags = f"--space space.toml --study s --task t --history h.db --trials {TRIALS}"
        command = [str(scot), "tune", *flags.split(), "--jobs", str(jobs)]
        start = time.perf_counter()
        subprocess.run(
            [*command, "--", "sh", "-c", "sleep 1; echo {x}"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start


def main() -> None:
    built = Path(__file__).parent.parent / "target" / "release" / "scot"
    scot = Path(sys.argv[1] if len(sys.argv) > 1 else built).resolve()
    one, four = seconds_to_tune(scot, 1), seconds_to_tune(scot, 4)
    print(f"1 job   {one:6.2f} s ({1000 * (one / TRIALS - 1):.0f} ms a trial on top)")
    print(f"4 jobs  {four:6.2f} s ({one / four:.2f} times faster)")


if __name__ == "__main__":
    main()
