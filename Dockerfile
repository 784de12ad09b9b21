FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev package

FROM debian:12-slim
# A fixed number, so that a volume's files stay this user's in the next image.
RUN --mount=from=build,source=/src/dist,target=/dist \
    useradd --uid 10001 --user-group --home-dir /var/lib/semel --shell /usr/sbin/nologin semel \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /dist/semel_*.deb \
    && rm -rf /var/lib/apt/lists/*
COPY --chmod=755 packaging/docker/entrypoint.sh /usr/local/bin/entrypoint
USER 10001:10001
ENV SEMEL_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["entrypoint"]
CMD ["serve"]
