#!/bin/sh
# The image's install steps, for a clean Debian 12: install.sh SOURCE_FOLDER
set -eu

apt-get update
apt-get install -y --no-install-recommends \
    ca-certificates python3 python3-venv libgl1 libx11-6 libxext6 libxrender1 libatomic1
rm -rf /var/lib/apt/lists/*

python3 -m venv /opt/orchestrator
pip="/opt/orchestrator/bin/pip install --no-cache-dir --constraint $1/constraints.txt"
if [ -n "${TORCH_INDEX_URL:-}" ]; then
    $pip --extra-index-url "$TORCH_INDEX_URL" torch
fi
$pip "$1"

useradd --uid 10001 --user-group --home-dir /data --no-create-home --shell /usr/sbin/nologin orchestrator
install -d -o orchestrator -g orchestrator -m 700 /data /secrets
