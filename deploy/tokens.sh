#!/bin/sh
# Makes the Secret lanai-tokens from random bytes, unless it exists. Arguments go to kubectl.
set -eu

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

kubectl "$@" apply --server-side --filename="$(dirname "$0")/base/common/namespace.yaml" >/dev/null
found=$(kubectl "$@" --namespace=lanai-system get secret lanai-tokens --ignore-not-found --output=name)
[ -z "$found" ] || exit 0

redis=$(random)
kubectl "$@" --namespace=lanai-system create secret generic lanai-tokens --from-env-file=/dev/stdin <<END
admin=$(random)
controller=$(random)
services=$(random)
redis=$redis
redis-url=redis://:$redis@lanai-redis:6379
END
