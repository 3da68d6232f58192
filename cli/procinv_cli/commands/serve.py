"""`procinv serve`"""

import sys

import click

import procinv
from procinv_cli import flags, terminal

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@flags.command("serve")
@flags.run
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@flags.workspace
@flags.as_json
def command(
    run_name: str | None, host: str, port: int, workspace: str | None, as_json: bool
) -> None:
    """Answer requests for predictions over HTTP.

    POST /predict gives the answers of `procinv predict`; /docs describes the request.
    """
    from procinv.serving.server import serve

    run = procinv.load_run(run_name, dir=workspace)

    def announce(address: str) -> None:
        if host not in _LOOPBACK:
            terminal.warn("The server asks for no password: whoever reaches it can use the model.")
        terminal.say(
            f"Serving {run.name} at {address} (see {address}/docs). Ctrl-C stops it.",
            stderr=True,
            wrap=False,
        )
        if as_json:
            terminal.print_json({"run": run.name, "address": address})
            sys.stdout.flush()

    serve(run, host, port, announce)
