#!/bin/sh
# Records train.py beside infer.py into WHOLE, and cuts train-beside-infer.sscope from it.
# Needs a GPU, PyTorch with torchvision, and slicescope in $SLICESCOPE or in the release build.
# Switch records need CUPTI 13.1 or newer, which PyTorch's own copy may not be.
set -eu

if [ $# -ne 2 ]; then
    echo "usage: $0 LIBCUPTI WHOLE.sscope" >&2
    exit 2
fi
cupti=$(realpath "$1")
whole=$(realpath "$2")
here=$(dirname "$(realpath "$0")")
slicescope=$(realpath "${SLICESCOPE:-$here/../../build/release/bin/slicescope}")

EXAMPLE_RENDEZVOUS=$(mktemp -d)
export EXAMPLE_RENDEZVOUS
trap 'rm -r "$EXAMPLE_RENDEZVOUS"' EXIT

# From here, so that the command lines in the trace hold no path.
cd "$here"
"$slicescope" record -o "$whole" --cupti "$cupti" --run 'python3 train.py' --run 'python3 infer.py'
python3 cut.py "$whole" train-beside-infer.sscope
