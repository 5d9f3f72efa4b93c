"""Getting the network's weights, once, and keeping them as a graph that is ready to run."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from covey.core.errors import CoveyError

REPOSITORY, REVISION = "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
FILE_NAME, FILE_BYTES = "model.safetensors", 166_587_896
FILE_SHA256 = "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81"
DESCRIPTION = f"{REPOSITORY} ({FILE_BYTES / 1e6:.0f} MB, Apache-2.0) from huggingface.co"
GRAPH_NAME = f"detr-resnet-50-{REVISION[:8]}-v1.onnx"
INTEGER_GRAPH_NAME = f"detr-resnet-50-{REVISION[:8]}-int8-v2.onnx"


def graph_path() -> Path:
    """Where the graph is kept. It exists only if it is whole."""
    return Path(os.environ.get("COVEY_CACHE") or user_cache_path("Covey")) / GRAPH_NAME


def install_from(folder: Path) -> None:
    """Build the graph from a folder that holds the hub's weights file."""
    from safetensors.numpy import load_file

    from covey.core.network.detr_graph import build_graph

    if not (folder / FILE_NAME).is_file():
        raise CoveyError(f"{folder} does not hold {FILE_NAME} of {REPOSITORY}.")
    with (folder / FILE_NAME).open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != FILE_SHA256:
            raise CoveyError(f"{FILE_NAME} is damaged, or is not that of {REPOSITORY}.")
    _store(build_graph(load_file(folder / FILE_NAME)).SerializeToString(), GRAPH_NAME)
    integer_graph()  # now, so that the first box does not wait for it


def integer_graph() -> Path:
    """The installed graph's 8-bit twin, which is made beside it if it is missing."""
    twin = graph_path().with_name(INTEGER_GRAPH_NAME)
    if not twin.exists():
        import onnx

        from covey.core.network.quantising import quantised

        _store(quantised(onnx.load(graph_path())).SerializeToString(), twin.name)
    return twin


def _store(content: bytes, name: str) -> None:
    with _scratch() as scratch:
        partial = Path(scratch, name)
        with partial.open("wb") as graph:
            graph.write(content)
            graph.flush()
            os.fsync(graph.fileno())
        partial.replace(graph_path().with_name(name))


def download(on_bytes: Callable[[int], None] = lambda _: None) -> None:
    """Fetch the pinned weights and install them. `on_bytes` is told the total so far."""
    # Read as the client is imported. Xet would report from native threads, which cannot cancel.
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):
        done = 0

        def __init__(self, *_: Any, **__: Any) -> None:
            super().__init__(disable=True)

        def update(self, n: float = 1) -> None:
            self.done += int(n)
            on_bytes(self.done)

    with _scratch() as scratch:
        try:
            hf_hub_download(
                REPOSITORY,
                FILE_NAME,
                revision=REVISION,
                local_dir=scratch,
                token=False,
                tqdm_class=Reporter,
            )
        except CoveyError:
            raise
        except Exception as error:  # the hub's client raises its transport's own errors
            raise CoveyError(
                f"Could not download {DESCRIPTION} ({type(error).__name__})."
            ) from error
        install_from(Path(scratch))


@contextmanager
def _scratch() -> Iterator[str]:
    folder = graph_path().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            yield scratch
    except OSError as error:
        raise CoveyError(f"The network cannot be saved in {folder}: {error.strerror}.") from None
