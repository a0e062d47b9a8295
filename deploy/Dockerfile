# From the repository's root: docker build --file deploy/Dockerfile --tag scapi-run .
FROM rust:1.95-trixie AS build
# The tests run on conda-forge's V8, so the image takes that one. See docs/building.md.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/micromamba
ENV SCAPI_V8_SOURCE=conda-forge SCAPI_V8_DIR=/opt/scapi-run-v8
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /opt/scapi-run

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 scapi
# The executable looks for V8 where it was at build time.
COPY --from=build /opt/scapi-run-v8 /opt/scapi-run-v8
COPY --from=build /opt/scapi-run/bin/scapi-run /usr/local/bin/scapi-run
USER scapi
ENV HOME=/home/scapi
# Mount the folder with dw.json and team.yaml here.
WORKDIR /etc/scapi-run
EXPOSE 8787
HEALTHCHECK --interval=10s --timeout=2s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8787/ready"]
ENTRYPOINT ["scapi-run"]
CMD ["mcp", "--http", "0.0.0.0:8787", "--team", "team.yaml", "--log-format", "json"]
