"""`ray start` for `cluster.run_node`: `python -m orchestrator.engine.node OWN_ADDRESS OPTION...`."""

import sys
from unittest.mock import patch

from ray.scripts.scripts import cli

if __name__ == "__main__":
    own_address, *options = sys.argv[1:]
    # Even when it is told its address, Ray looks it up by opening a socket towards a public name server.
    with patch("ray._private.services.node_ip_address_from_perspective", return_value=own_address):
        cli(["start", *options])
