#!/bin/sh
# Installs the programs that the tests use, on Debian, as root. Without them those tests are skipped.
# Meant for a test machine: Debian may also start these servers, which the tests do not need.
# helm, docker-compose and grpcurl come from conda-forge, which needs micromamba.
set -eu

missing=
for package in chromium curl git jq nginx-light nodejs openssl postgresql prometheus redis-server sqlite3; do
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    apt-get update --quiet
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends $missing
fi

tools=/opt/conda-tools
if [ ! -x "$tools/bin/helm" ] || [ ! -x "$tools/bin/docker-compose" ] || [ ! -x "$tools/bin/grpcurl" ]; then
    command -v micromamba >/dev/null || {
        echo "Install micromamba first: helm, docker-compose and grpcurl come from conda-forge." >&2
        exit 1
    }
    [ -d "$tools/conda-meta" ] && action=install || action=create
    micromamba "$action" --quiet --yes --prefix "$tools" --channel conda-forge kubernetes-helm docker-compose grpcurl
fi
ln -sf "$tools/bin/helm" "$tools/bin/docker-compose" "$tools/bin/grpcurl" /usr/local/bin/
