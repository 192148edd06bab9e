FROM debian:12-slim

# An index with torch's CPU build, which makes the image several gigabytes smaller.
ARG TORCH_INDEX_URL=
RUN --mount=type=bind,target=/source sh /source/docker/install.sh /source

ENV PATH=/opt/orchestrator/bin:$PATH ORCHESTRATOR_HOME=/data LANG=C.UTF-8
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8750
ENTRYPOINT ["orchestrator"]
CMD ["serve", "--host", "0.0.0.0"]
