# `docker build .` compiles lastcall in the first stage. scripts/image runs only the last one, on
# binaries that are already built, and so pulls nothing.
FROM debian:bookworm-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
      cmake gcc libc6-dev ninja-build pkg-config \
      libcurl4-openssl-dev libgnutls28-dev libjansson-dev libmicrohttpd-dev libssl-dev libyaml-dev
WORKDIR /source
COPY . .
RUN cmake -S . -B build -G Ninja -DLASTCALL_TESTS=OFF && \
    cmake --build build && \
    scripts/image --root /rootfs

FROM scratch
COPY --from=build /rootfs /
LABEL org.opencontainers.image.title="lastcall" \
      org.opencontainers.image.description="Makes Kubernetes pods stop properly"
ENV LD_LIBRARY_PATH=/lib
# Numeric, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
ENTRYPOINT ["/lastcall"]
