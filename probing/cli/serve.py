"""probing serve."""

import socket
import threading
import time
import webbrowser

import click

from probing.cli import output
from probing.core import paths
from probing.core.errors import ProbingError

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def _free_port(host: str, port: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [port] if port else range(8501, 8601):
        try:
            socket.create_server((host, candidate), family=family).close()
        except OSError as error:
            cause = error.strerror
        else:
            return candidate
    raise ProbingError(
        f"Cannot listen on {host}:{candidate}: {cause}. Choose another --host or --port."
    )


def _open_when_ready(host: str, port: int, link: str) -> None:
    for _ in range(600):
        try:
            socket.create_connection((host, port), 1).close()
        except OSError:
            time.sleep(0.2)
        else:
            webbrowser.open(link)
            return


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other implies --classroom."
)
@click.option(
    "--port", type=click.IntRange(1, 65535), help="By default the first free one from 8501."
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--classroom", is_flag=True, help="Require an access code, and limit visitors.")
@click.option("--model", "models", multiple=True, help="A model for the class. May be repeated.")
@click.option("--data", "names", multiple=True, help="A dataset for the class. May be repeated.")
def serve(
    host: str,
    port: int | None,
    no_browser: bool,
    classroom: bool,
    models: tuple[str, ...],
    names: tuple[str, ...],
) -> None:
    """Open the dashboard."""
    from streamlit.web import cli as streamlit

    from probing.ui import classroom as rules

    port = _free_port(host, port)
    everywhere = host in ("0.0.0.0", "::")
    shown = socket.gethostname() if everywhere else f"[{host}]" if ":" in host else host
    link = f"http://{shown}:{port}/"
    if classroom or host not in _LOOPBACK:
        link += f"?code={rules.open_class(models, names).code}"
        output.say(f"Give the class this link. It works until the server stops:\n\n  {link}\n")
    elif models or names:
        raise ProbingError("--model and --data list what a class may use. Add --classroom.")
    else:
        output.say(f"Probing Lab is at {link} (Ctrl+C stops it).")
    if not no_browser:
        target = ("localhost" if everywhere else host, port, link)
        threading.Thread(target=_open_when_ready, args=target, daemon=True).start()
    settings = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "logger.hideWelcomeMessage": "true",
    }
    if rules.current():
        settings |= {"server.maxUploadSize": 5, "client.showErrorDetails": "none"}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    streamlit.main(["run", str(paths.APP / "app.py"), *flags], standalone_mode=False)
