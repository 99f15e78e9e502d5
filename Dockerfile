# One image runs the gateway, the agent, the indexer and Chroma.
ARG BASE_IMAGE=python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS dependencies
RUN pip install --no-cache-dir 'uv>=0.13,<0.14'
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml requirements.lock ./
RUN uv venv /opt/codesearch \
 && uv pip install --python /opt/codesearch --constraint requirements.lock --requirement pyproject.toml

FROM dependencies AS program
COPY README.md LICENSE ./
COPY lib lib
COPY services services
COPY cli cli
RUN uv build --wheel && uv pip install --python /opt/codesearch --no-deps dist/*.whl

FROM program AS model
# A mirror of the model hub, and another model than the default.
ARG HF_ENDPOINT=https://huggingface.co
ARG CODESEARCH_MODEL=""
COPY scripts/prepare_model.py scripts/
RUN CODESEARCH_MODEL_CACHE=/opt/models /opt/codesearch/bin/python scripts/prepare_model.py

FROM ${BASE_IMAGE}
# ssh refuses to run for a user id that has no name.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home codesearch \
 && install --directory --owner codesearch --group codesearch /data
COPY --from=model /opt/models /opt/models
COPY --from=program /opt/codesearch /opt/codesearch
ARG CODESEARCH_MODEL=""
ENV PATH=/opt/codesearch/bin:$PATH
ENV HOME=/tmp
ENV HF_HUB_OFFLINE=1
ENV CODESEARCH_MODEL=$CODESEARCH_MODEL
ENV CODESEARCH_MODEL_CACHE=/opt/models
ENV CODESEARCH_DATA=/data
USER 10001:10001
EXPOSE 8080 50051
# tini passes signals on, and collects the helpers that git leaves behind.
ENTRYPOINT ["tini", "--"]
CMD ["codesearch", "up", "--host", "0.0.0.0"]
