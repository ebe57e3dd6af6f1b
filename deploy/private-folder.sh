# Sourced before a scheduler or worker starts. numba's cache and Dask's spilled data are pickles, and loading one runs
# code, so both go in a folder on this machine's own disk that nobody else can write to.
private="${TMPDIR:-/tmp}/chessdask-$(id -u)"
mkdir -m 700 "$private" 2>/dev/null || true
if [ -z "$(find "$private" -prune -type d -user "$(id -u)" -perm 700)" ]; then
    echo "$private must be a folder that only you can use. Set TMPDIR to another place." >&2
    exit 1
fi
export NUMBA_CACHE_DIR="$private/numba" DASK_TEMPORARY_DIRECTORY="$private"
