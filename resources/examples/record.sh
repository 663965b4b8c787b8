#!/bin/sh
# Records the examples anew, each into WHOLE first.
# Needs a GPU, nvcc, PyTorch with torchvision, and a release build with SLICESCOPE_GPU_TESTS.
# The manual quotes the examples; scripts/check_docs.py then shows which of its outputs to renew.
# Switch records need CUPTI 13.1 or newer, which PyTorch's own copy may not be.
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 LIBCUPTI WHOLE.sscope" >&2
    exit 2
fi
cupti=$(realpath "$1")
whole=$(realpath "$2")
here=$(dirname "$(realpath "$0")")
build=$here/../../build/release
PATH=$build/bin:$build/tests/workloads:$PATH
nvcc -O2 -arch=native -o "$build/tests/workloads/channels" "$here/channels.cu" -ldl

EXAMPLE_RENDEZVOUS=$(mktemp -d)
export EXAMPLE_RENDEZVOUS
trap 'rm -r "$EXAMPLE_RENDEZVOUS"' EXIT

# From here, so that the command lines in the trace hold no path.
cd "$here"
record() {
    example=$1
    shift
    slicescope record --force -o "$whole" --cupti "$cupti" "$@"
    python3 "$here/cut.py" "$whole" "$here/$example.sscope"
}
record train-beside-infer --run 'python3 train.py' --run 'python3 infer.py'
record late-wake-ups -- stalls sync-blocking --frames 12
record default-stream -- stalls null-stream --frames 12
record mapped-memory --um fallback -- shared --rounds 60
record tiny-copies --um fallback -- channels pieces
record one-copy --um fallback -- channels whole
record no-copy --um fallback -- channels mapped
record slow-loader --profiler-range -- python3 loader.py
cd "$here/../../tests/workloads"
record modules -- python3 modules.py graph 12 64
