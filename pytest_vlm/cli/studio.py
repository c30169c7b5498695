"""pytest-vlm studio"""

from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from pytest_vlm.cli.common import ConfigOption
from pytest_vlm.core.errors import UsageError, missing_extra


def command(
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help="The port on 127.0.0.1. Default: 8642, or any free one."
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Print the address and open nothing.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Try a picture, save it as a task, browse runs and review blind, in your browser."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise UsageError(missing_extra("studio", "Studio"))

    import gc
    import threading
    import webbrowser

    from pytest_vlm.running import Project
    from pytest_vlm.studio import Server, create_app, listen

    gc.set_threshold(200_000)  # at the default, a third of opening a large run is collection
    with listen(port) as listener, suppress(KeyboardInterrupt):
        server = Server(create_app(Project.open(config), config))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        typer.echo(f"Studio is at {address} (Ctrl-C stops it)")
        if not no_browser:
            # Opening a text-mode browser returns only when that browser ends.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run([listener])
