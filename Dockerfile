# One image runs any part. docs/cluster.md says which build each part needs.

# The store's own image runs as root, and has no folder that another user could write to.
FROM pgsty/silo:RELEASE.2026-08-06T00-00-00Z AS store
RUN mkdir /objects && chown 10001:10001 /objects
USER 10001:10001


FROM python:3.14-slim-bookworm AS packages
RUN pip install --no-cache-dir uv==0.14.1 && uv venv /opt/phonebrand
ENV VIRTUAL_ENV=/opt/phonebrand UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_CACHE_DIR=/var/cache/uv
WORKDIR /source
COPY pyproject.toml constraints.txt ./

# default or paper
ARG PRESET=default
# cpu or cuda
ARG DEVICE=cpu
# What gets the GPU: onnx or tensorflow. Their builds of cuDNN would overwrite each other.
ARG FRAMEWORK=onnx
RUN --mount=type=cache,target=/var/cache/uv \
    case "$DEVICE/$FRAMEWORK" in \
        cpu/*) set -- --torch-backend cpu ;; \
        cuda/onnx) set -- --extra cuda ;; \
        cuda/tensorflow) set -- --torch-backend cpu 'tensorflow[and-cuda]' ;; \
        *) echo "No build for $DEVICE and $FRAMEWORK" >&2; exit 1 ;; \
    esac && \
    if [ "$PRESET" != default ]; then set -- "$@" --extra "$PRESET"; fi && \
    uv pip install --requirements pyproject.toml --constraints constraints.txt "$@"


FROM packages AS project
COPY . .
RUN uv pip install --no-deps --prefix /project .


FROM python:3.14-slim-bookworm AS phonebrand
# curl is for health checks, and libgomp for LightGBM.
RUN apt-get update && \
    apt-get install --yes --no-install-recommends curl libgomp1 && \
    rm -rf /var/lib/apt/lists/* && \
    useradd --uid 10001 --user-group --home-dir /tmp phonebrand && \
    install --directory --owner phonebrand --group phonebrand /weights
# Two layers, so that a change to our code does not ship the gigabytes of packages again.
COPY --from=packages /opt/phonebrand /opt/phonebrand
COPY --from=project /project /opt/phonebrand
ENV PATH=/opt/phonebrand/bin:$PATH
ENV PHONEBRAND_HOST=0.0.0.0
ENV PHONEBRAND_WEIGHTS_DIR=/weights
USER 10001:10001
CMD ["phonebrand", "--help"]
