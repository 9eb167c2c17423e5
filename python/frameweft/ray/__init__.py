"""Frameweft on Ray: a job's chunks and a batch's files as tasks, and frames as a dataset.

Every machine must have this package, and must see the files under the same names.
"""

try:
    import ray as _ray  # noqa: F401
except ImportError as error:
    raise ImportError(
        "frameweft.ray needs Ray, which is an extra: pip install 'frameweft[ray]'"
    ) from error

from frameweft.ray._batches import run_batch
from frameweft.ray._chunks import run
from frameweft.ray._frames import read_frames

__all__ = ["read_frames", "run", "run_batch"]
