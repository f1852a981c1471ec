# The `ep` command, set up to run the server. docs/deploying.md shows how to use it.

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo rustc --locked --release --package ep-cli --bin ep -- -Cstrip=symbols

# The final image has no shell and no HTTP client, so the health check needs this static one.
FROM busybox:1.37-musl AS tools

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=tools /bin/wget /usr/local/bin/wget
COPY --from=build /src/target/release/ep /usr/local/bin/ep
USER 65532:65532
# EP_HOME stays unset, so that on a platform that runs replicas the server refuses to start without a database.
ENV HOME=/home/nonroot
VOLUME /home/nonroot
EXPOSE 7411
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:7411/api/health"]
ENTRYPOINT ["ep"]
CMD ["serve", "--listen", "0.0.0.0:7411"]
