# `docker build .` compiles lastcall in the first stage. scripts/image runs only the last one, on
# binaries that are already built, and so pulls nothing.
FROM debian:bookworm-slim AS build
WORKDIR /source
COPY scripts/setup scripts/
RUN scripts/setup
COPY . .
RUN cmake -S . -B build && \
    cmake --build build --parallel "$(nproc)" && \
    scripts/image --root /rootfs

FROM scratch
COPY --from=build /rootfs /
LABEL org.opencontainers.image.title="lastcall" \
      org.opencontainers.image.description="Makes Kubernetes pods stop properly"
ENV LD_LIBRARY_PATH=/lib
# Numeric, because the kubelet cannot check runAsNonRoot against a name.
USER 65532:65532
ENTRYPOINT ["/lastcall"]
