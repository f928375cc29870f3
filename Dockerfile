ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap ca-certificates curl git procps python3 python3-venv tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
ARG EXTRAS=local
RUN python3 -m venv /opt/lodger \
    && /opt/lodger/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[${EXTRAS}]" \
    && useradd --uid 1000 --home-dir /data --no-create-home lodger \
    && install -d -o lodger -g lodger -m 700 /data

# Inside the container it listens everywhere. The published port decides who reaches it.
ENV PATH=/opt/lodger/bin:$PATH LODGER_HOME=/data/home XDG_CACHE_HOME=/data/cache LODGER_HOST=0.0.0.0
USER lodger
WORKDIR /data
VOLUME /data
EXPOSE 18008
HEALTHCHECK --start-period=2m CMD curl -fsS "http://127.0.0.1:${LODGER_PORT:-18008}/health"
# tini collects the processes that commands leave behind.
ENTRYPOINT ["tini", "--", "lodger"]
CMD ["serve"]
