#!/bin/sh
# Start a worker for the scheduler at HOST. Even with no dashboard it serves HTTP, which stays on loopback.
set -eu
host=${1:?usage: worker.sh HOST [options of dask worker]}
shift
. "$(dirname "$0")/private-folder.sh"
exec dask worker "tls://$host:8786" --no-dashboard --dashboard-address 127.0.0.1:0 "$@"
