"""Collection and export across machines, on Ray. See docs/reference/datasets.md."""

from simtrace._ray_collect import Collected, collect
from simtrace._ray_export import export

__all__ = ["Collected", "collect", "export"]
