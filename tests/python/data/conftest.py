import os

# Ray reads these as it is imported. Without the first, it finds its own address by the route to a
# public one, and listens there.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# A busy machine is slow to start a node, and starves the workers at their usual low priority.
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112
os.environ["RAY_raylet_start_wait_time_s"] = "180"  # noqa: SIM112
os.environ["RAY_agent_register_timeout_ms"] = "180000"  # noqa: SIM112
