# The last stage is the server. `--target runner` gives an example of a Runner. See docs/deploying.md.
FROM rust:1.95-bookworm AS build
# aws-lc and libgit2 are compiled from C. The base image has the compiler.
RUN apt-get update && apt-get install -y --no-install-recommends cmake && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --profile dist --locked -p countersign && cp target/dist/countersign /countersign

FROM debian:bookworm-slim AS base
# curl is for the health checks of compose.yaml.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 countersign \
    && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin countersign
COPY --from=build /countersign /usr/local/bin/countersign
ENTRYPOINT ["countersign"]

FROM base AS runner
# Install here what your own MCP servers need.
RUN apt-get update && apt-get install -y --no-install-recommends python3 && rm -rf /var/lib/apt/lists/*
WORKDIR /runner
COPY --chown=10001:10001 deploy/runner .
USER 10001:10001
CMD ["runner", "--mcp-config", "mcp.json"]

FROM base AS server
USER 10001:10001
ENV COUNTERSIGN_LISTEN=0.0.0.0:8080
EXPOSE 8080
CMD ["serve"]
