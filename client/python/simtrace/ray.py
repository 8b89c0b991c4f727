"""Collection and export across machines, on Ray. docs/guides/ray.md describes them."""

from simtrace._ray_collect import Collected, collect
from simtrace._ray_export import export

__all__ = ["Collected", "collect", "export"]
