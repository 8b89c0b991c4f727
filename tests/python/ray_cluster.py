"""A Ray cluster of several nodes on this machine, which talks only to loopback."""

import os
from contextlib import contextmanager
from unittest import mock

# Ray reads these as it is imported. Without the first, it finds its own address by the route to a
# public one, and listens there.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# A busy machine is slow to start a node.
os.environ["RAY_raylet_start_wait_time_s"] = "180"  # noqa: SIM112
os.environ["RAY_agent_register_timeout_ms"] = "180000"  # noqa: SIM112

import ray
from ray._private.node import Node
from ray.cluster_utils import Cluster


@contextmanager
def local_cluster(workers, folder):
    """Its head has no CPU, so that every task runs on another node."""
    node = {"node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    # Given a token, Ray writes none into the home folder.
    variables = {"RAY_AUTH_TOKEN": os.urandom(32).hex(), "RAY_TMPDIR": str(folder)}
    # Even with the dashboard and usage reporting off, this process would ask the clouds' metadata
    # addresses where it runs, and tell Ray's makers that reporting is off.
    with mock.patch.object(Node, "start_api_server"), mock.patch.dict(os.environ, variables):
        cluster = Cluster()
        try:
            head = {"include_dashboard": False, "no_monitor": True}
            cluster.add_node(num_cpus=0, **head, **node)
            for _ in range(workers):
                cluster.add_node(num_cpus=1, **node)
            ray.init(cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()
