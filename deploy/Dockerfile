# From the top of the checkout: docker build -f deploy/Dockerfile -t chessdask:0.1.0 .
FROM python:3.11.13-slim-bookworm

COPY pyproject.toml README.md LICENSE /src/
COPY chessdask /src/chessdask
RUN pip install --no-cache-dir "/src[s3,dashboard]"
COPY deploy/scheduler.sh deploy/worker.sh deploy/private-folder.sh /usr/local/bin/

# Each container has its own /tmp, so the caches in it are private, whichever user runs the image.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
USER 10001:10001
WORKDIR /data
CMD ["chessdask", "--help"]
