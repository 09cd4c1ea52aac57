#!/bin/sh
# Usage: examples/curl.sh IMAGE PROMPT
# Prints the verdict. Only the decision "allow" means "show it".
set -eu

# --form-string, because --form would read a file for a prompt that starts with @ or <.
curl --silent --show-error --fail-with-body "${KITHGUARD_SERVER:-http://127.0.0.1:8080}/v1/moderate" \
    --header "Authorization:${KITHGUARD_TOKEN:+ Bearer $KITHGUARD_TOKEN}" \
    --form 'image=@-' --form-string "prompt=$2" <"$1"
