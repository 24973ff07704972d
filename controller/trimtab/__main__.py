import os
import signal


def main() -> None:
    # A container's first process never gets a signal that it has no handler for. The controller sets its own only
    # after a second of imports, so this one comes before them.
    if os.getpid() == 1:
        signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    from trimtab.cli.main import main as command

    command(prog_name="trimtab")


if __name__ == "__main__":
    main()
