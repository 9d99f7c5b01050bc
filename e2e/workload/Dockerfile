FROM scratch
COPY rootfs /
ENV PATH=/bin LD_LIBRARY_PATH=/lib
# A deaf PID 1, for the pods that state no command.
ENTRYPOINT ["sleep"]
CMD ["infinity"]
