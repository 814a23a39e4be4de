"""A Ray cluster on loopback, until standard input closes."""

import sys

import ray
from ray._private.node import Node

# That server asks cloud providers' metadata addresses where it runs, even with statistics off.
assert Node.start_api_server
Node.start_api_server = lambda *_, **__: None

cluster = ray.init(
    "local",
    num_cpus=2,
    num_gpus=0,
    include_dashboard=False,
    object_store_memory=10**8,
    _node_ip_address="127.0.0.1",
)
print(cluster.address_info["address"], flush=True)
sys.stdin.read()
ray.shutdown()
