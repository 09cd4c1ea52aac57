# Build from the repository's root:
#   docker build -f deploy/Dockerfile -t kithguard:0.2.0 .
#   docker build -f deploy/Dockerfile -t kithguard-model:0.2.0 --build-arg IMAGE=model .
# Both contain pillow-heif's wheel, which is under GPLv2.

FROM python:3.11-slim AS build
# services: gateways, the registry and trainers of heads. model: those, detectors and LoRA training.
ARG IMAGE=services
# Extras from pyproject.toml, separated by spaces, such as s3.
ARG EXTRAS=""
# Name PyTorch's index of CPU builds here to leave the CUDA libraries out of the model image.
ARG PIP_EXTRA_INDEX_URL
WORKDIR /source
COPY pyproject.toml constraints.txt deploy/requirements.py ./
RUN python -m venv /opt/kithguard \
    && python requirements.py $IMAGE $EXTRAS > requirements.txt \
    && /opt/kithguard/bin/pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt
COPY LICENSE README.md ./
COPY services services
RUN /opt/kithguard/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
# sqlite3 is for backups. A new Docker volume takes its owner from the folder that it covers.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends sqlite3 \
    && rm -r /var/lib/apt/lists/* \
    && groupadd --gid 10001 kithguard \
    && useradd --uid 10001 --gid 10001 --home-dir /tmp --no-create-home kithguard \
    && install --directory --owner kithguard --group kithguard --mode 700 /data /models \
    && install --directory --owner kithguard --group kithguard --mode 755 /adapters
COPY --from=build /opt/kithguard /opt/kithguard
ENV PATH=/opt/kithguard/bin:$PATH
ENV HF_HOME=/models
ENV KITHGUARD_DATA_DIR=/data
ENV KITHGUARD_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8080 50051
# The first start downloads the model.
HEALTHCHECK --interval=10s --start-period=30m \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/readyz')"]
ENTRYPOINT ["kithguard"]
CMD ["--help"]
