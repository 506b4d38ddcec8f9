"""The `scot` command."""

import os
import signal
import sys

from scot_tuner._native import command

#: How the command starts its own workers: this very package, whatever the directory holds.
_AGAIN = "import sys; sys.path.append(sys.argv.pop(1)); import scot_tuner.__main__ as m; m.main()"


def main() -> None:
    """Runs the command with this process's arguments, and exits with its status."""
    # Python would only note a Ctrl-C, to act on it after the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Python ignores this one, and the trials' programs would inherit that.
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # A closed standard stream would become the next file that is opened.
    while (spare := os.open(os.devnull, os.O_RDWR)) < 3:
        os.set_inheritable(spare, True)
    os.close(spare)
    packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.exit(command([sys.executable, "-I", "-S", "-c", _AGAIN, packages], sys.argv[1:]))


if __name__ == "__main__":
    main()
