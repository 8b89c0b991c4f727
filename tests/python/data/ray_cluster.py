"""A Ray cluster of several nodes on this machine, which conftest.py keeps to loopback."""

import os
from contextlib import contextmanager
from unittest import mock

import ray
from ray._private import ray_constants
from ray._private.node import Node
from ray.cluster_utils import Cluster


@contextmanager
def local_cluster(workers, folder):
    """Its head has no CPU, so that every task runs on another node."""
    assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before conftest.py"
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
