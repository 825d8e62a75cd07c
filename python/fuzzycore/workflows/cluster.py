"""Running a workflow's fits or files on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

CONNECT_SECONDS = 10


@contextmanager
def on_cluster(address: str | None) -> Iterator[Any]:
    """Gives a Dask client and sends joblib's work to it, on all workers unless `n_jobs` is given.

    With no address, it gives None and changes nothing.
    """
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ValueError(
            '--scheduler needs Dask; install it with: pip install "dask[distributed]"'
        ) from None
    from concurrent.futures import CancelledError

    from joblib import parallel_config

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from None
        try:
            with parallel_config(backend="dask", n_jobs=-1):
                yield client
        except KilledWorker as error:
            raise ValueError(f"the cluster's workers keep dying: {error}") from None
        except CancelledError as error:
            raise ValueError(f"the Dask scheduler at {address} dropped the work: {error}") from None
