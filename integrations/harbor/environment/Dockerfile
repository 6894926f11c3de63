FROM docker.io/library/debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ make \
    && rm -r /var/lib/apt/lists/*
WORKDIR /app
