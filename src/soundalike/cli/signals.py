"""How a command ends when it is told to."""

import signal

import click


def treat_sigterm_as_ctrl_c() -> None:
    """For the rest of this command. A batch system ends a job so, which would leave scratch files behind."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, usual))
