"""The `fitwright` command."""

import sys

from ._fitwright import command


def main() -> None:
    sys.exit(command(["fitwright", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
