# chessbench with its compiler and Stockfish. It needs no privilege beyond Docker's defaults.
#
#   docker build -f Containerfile -t chessbench .
#   docker run --rm -v "$PWD/runs:/runs" --user "$(id -u):$(id -g)" chessbench demo

FROM docker.io/library/rust:1.95-trixie AS build
COPY . /source
RUN cargo install --locked --path /source --root /usr/local

FROM docker.io/library/debian:trixie-slim
# bubblewrap is the jail where the container's kernel has no Landlock, as under gVisor.
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ make stockfish bubblewrap ca-certificates \
    && rm -r /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/chessbench /usr/local/bin/
ENV CHESSBENCH_HOME=/runs CHESSBENCH_CACHE=/tmp/chessbench-cache
VOLUME /runs
ENTRYPOINT ["chessbench"]
