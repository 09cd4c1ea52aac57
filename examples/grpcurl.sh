#!/bin/sh
# Usage: examples/grpcurl.sh IMAGE PROMPT
# Prints the verdict. Only the decision "allow" means "show it". Needs jq, to write the prompt as JSON.
set -eu

# Through a pipe, since an image is too long for a command line.
base64 <"$1" | tr -d '\n' | jq --raw-input --slurp --arg prompt "$2" '{image: ., prompt: $prompt}' |
    grpcurl -plaintext -d @ ${KITHGUARD_TOKEN:+-H "authorization: Bearer $KITHGUARD_TOKEN"} \
        "${KITHGUARD_GRPC:-127.0.0.1:50051}" kithguard.v1.Moderation/Moderate
