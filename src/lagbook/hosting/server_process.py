"""Prefect's API on loopback. Prints its port, or nothing if the user has a server configured."""

import gc
import os
import socket
import sys

from lagbook.hosting.children import end_with_parent


def main(port: int) -> None:
    end_with_parent()
    gc.disable()  # the imports make millions of objects and no garbage
    from prefect.settings import get_current_settings

    if get_current_settings().api.url:
        return
    listener = socket.create_server(("127.0.0.1", port))
    port = listener.getsockname()[1]
    print(port, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(final=True)
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]))
