"""Real notebook servers on loopback, which ask nothing of the network."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

KERNEL_IS_IDLE = (
    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
)
OFFLINE = {
    "news_url": None,
    "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "extension_manager": "readonly",
    "expose_app_in_browser": True,
}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def write_notebook(path, *sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@contextmanager
def serve(folder, *arguments):
    """Run `python -m` with these arguments in a folder, and give its address and a token."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    command = [sys.executable, "-m", *(part.format(port=port, token=token) for part in arguments)]
    with (
        open(folder / "server.log", "w") as log,
        subprocess.Popen(
            command, cwd=folder, env=_environment(folder), stdout=log, stderr=log
        ) as server,
    ):
        try:
            _wait_for(port, server, folder / "server.log")
            yield f"http://127.0.0.1:{port}", token
        finally:
            server.terminate()


def serve_jupyter(folder, program):
    """JupyterLab or Notebook 7."""
    return serve(
        folder,
        program,
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port={port}",
        "--IdentityProvider.token={token}",
    )


def _environment(folder):
    """Settings and state of its own, so that the server neither reads nor changes the user's."""
    home = folder / ".jupyter"
    for name, values in SETTINGS.items():
        path = home / "lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    config = {
        "LabApp": OFFLINE,
        "JupyterNotebookApp": {"expose_app_in_browser": True},
        "ServerApp": {"jpserver_extensions": {"jupyter_lsp": False}},
    }
    (home / "jupyter_server_config.json").write_text(json.dumps(config))
    folders = (
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "IPYTHONDIR",
        "XDG_CONFIG_HOME",
        "XDG_STATE_HOME",
    )
    return os.environ | dict.fromkeys(folders, str(home)) | {"MARIMO_SKIP_UPDATE_CHECK": "1"}


def _wait_for(port, server, log: Path):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")
