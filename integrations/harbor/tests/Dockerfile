# Build this image first, in chessbench's sources: docker build -f Containerfile -t chessbench .
FROM chessbench
RUN apt-get update \
    && apt-get install -y --no-install-recommends jq \
    && rm -r /var/lib/apt/lists/*
COPY test.sh /tests/
ENTRYPOINT []
