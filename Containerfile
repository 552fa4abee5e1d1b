# NOT TESTED: the project's own machines have no container engine.
#
#   podman build --tag roundtable .
#   podman run --rm --publish 127.0.0.1:8080:8080 roundtable demo --listen 0.0.0.0:8080

FROM docker.io/library/node:20-bookworm-slim AS node

FROM docker.io/library/rust:1.95-bookworm AS build
# The build bundles the dashboard, and would go on without it if Node were missing.
COPY --from=node /usr/local/ /usr/local/
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /out

FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -r /var/lib/apt/lists \
    && useradd --system --uid 10001 roundtable \
    && install --directory --owner roundtable --mode 0700 /var/lib/roundtable
COPY --from=build /out/bin/roundtable /usr/local/bin/
USER 10001
VOLUME /var/lib/roundtable
EXPOSE 8080
ENTRYPOINT ["roundtable"]
CMD ["serve", "--data", "/var/lib/roundtable", "--listen", "0.0.0.0:8080"]
