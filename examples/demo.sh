#!/bin/sh
# Publish a tool, install it by name, and use it and the standard commands in a sandbox.
# It works in a temporary folder with a WITBOX_HOME of its own, and leaves nothing behind.
# logs/access.log is what Python's http.server wrote while a script on loopback sent it 240 requests.
set -eu
log=${1:-$(dirname "$0")/logs/access.log}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder/project/logs"
cp "$log" "$folder/project/logs/access.log"
cd "$folder/project"
export WITBOX_HOME="$folder/home"

step() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

step 'witbox new acme:hello && witbox publish hello && witbox install acme:hello'
step "witbox run 'hello greet --name Ada | tr a-z A-Z'"
step "witbox run \"grep ' 500 ' /logs/access.log | cut -d' ' -f1 | sort | uniq -c | sort -rn | head\" --mount ./logs:/logs"
