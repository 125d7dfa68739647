"""The `louver` command."""

import sys

from louver._louver import run_command


def main() -> None:
    run_command([sys.executable, sys.argv[0]], ["louver", *sys.argv[1:]])


if __name__ == "__main__":
    main()
