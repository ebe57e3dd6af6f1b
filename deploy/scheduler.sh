#!/bin/sh
# Start a scheduler on port 8786 of this machine's address HOST. The dashboard has no login, so it stays on loopback.
set -eu
host=${1:?usage: scheduler.sh HOST [options of dask scheduler]}
shift
. "$(dirname "$0")/private-folder.sh"
exec dask scheduler --protocol tls --host "$host" --dashboard-address 127.0.0.1:8787 "$@"
