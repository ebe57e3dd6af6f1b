"""What must hold on every kind of cluster."""

import json

import pandas as pd

from chessdask.analyses.study import ANALYSES

_MEMBERS = """
import sys, distributed
with distributed.Client(sys.argv[1]) as client:
    client.wait_for_workers(int(sys.argv[2]), timeout=120)
    workers = client.run(lambda dask_worker: [dask_worker.address, dask_worker.nanny])
    print(sys.argv[1], *sum(workers.values(), []))
"""

# Dask's servers speak first. This client trusts any server, so a refusal can only be the server's.
_GREETING = """
import socket, ssl, sys
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
if sys.argv[2:]:
    context.load_cert_chain(sys.argv[2] + "/certificate.pem", sys.argv[2] + "/key.pem")
with socket.create_connection(sys.argv[1].split(":"), timeout=60) as connection:
    try:
        print("greeted" if context.wrap_socket(connection).recv(1) else "refused")
    except (ssl.SSLError, ConnectionError):
        print("refused")
"""


def members(host, scheduler, workers):
    """The `address:port` of the scheduler, and of each worker and its nanny, once that many workers are there."""
    addresses = host.run("python", "-c", _MEMBERS, scheduler, workers).stdout.split()
    return {address.removeprefix("tls://") for address in addresses}


def assert_only_the_key_opens(host, places, stranger):
    for place in places:
        keys = [[host.environment["DASK_CONFIG"]], [], [stranger]]
        answers = [host.run("python", "-c", _GREETING, place, *key).stdout.strip() for key in keys]
        assert answers == ["greeted", "refused", "refused"], place


def assert_same_study(found, expected):
    for name in ANALYSES:
        summaries = [json.loads((out / name / "summary.json").read_text()) for out in (found, expected)]
        _assert_close(*(pd.json_normalize(summary | {"dataset": None}) for summary in summaries))
        tables = sorted(path.name for path in (expected / name / "tables").glob("*.parquet"))
        assert tables and tables == sorted(path.name for path in (found / name / "tables").glob("*.parquet"))
        for table in tables:
            _assert_close(*(_in_order(pd.read_parquet(out / name / "tables" / table)) for out in (found, expected)))


def _in_order(table):
    """The order of a partitioned table's rows depends on the number of workers."""
    exact = [name for name in table if not pd.api.types.is_float_dtype(table[name])]
    return table.sort_values(exact, key=lambda column: column.astype(str), kind="stable", ignore_index=True)


def _assert_close(found, expected):
    pd.testing.assert_frame_equal(found, expected, rtol=1e-6, atol=1e-9)
