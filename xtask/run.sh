#!/usr/bin/env bash
# Runs the bundle on a GPU host. It needs the NVIDIA driver, and no Rust.
#
#   run.sh test [FILTER]   the suite through cust and cudarc, and the tests of the driver's corners
#   run.sh sanitize        compute-sanitizer's four tools over every kernel
#   run.sh examples        the examples, and the PyTorch check if PyTorch is installed
#   run.sh demo [...]      the demo
#   run.sh bench [...]     the benchmark, with CUB built for sm_90
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
tar -xzf "$here/programs.tar.gz" -C "$bin"

sanitize() {
  local status=0 pids=() tools=(memcheck racecheck initcheck synccheck)
  for tool in "${tools[@]}"; do
    compute-sanitizer --tool "$tool" --error-exitcode 1 \
      "$bin/suite" --ignored --exact sweep::runs_on_cust >"$bin/$tool.log" 2>&1 &
    pids+=($!)
  done
  for i in "${!tools[@]}"; do
    wait "${pids[i]}" || status=1
    # A race within a warp is only a warning to the tool.
    if grep -q '^========= Warning' "$bin/${tools[i]}.log"; then status=1; fi
    echo "== ${tools[i]}"
    cat "$bin/${tools[i]}.log"
  done
  return $status
}

command=${1:-test}
shift || true
case $command in
  test)
    status=0
    "$bin/suite" --ignored "$@" || status=1
    "$bin/driver" --ignored "$@" || status=1
    exit $status
    ;;
  sanitize) sanitize ;;
  examples)
    "$bin/points"
    "$bin/pipeline"
    if python3 -c 'import torch' 2>/dev/null; then
      python3 "$bin/check.py" "$bin/libwarpfold_pytorch.so"
    else
      echo "PyTorch is not installed, so its check did not run."
    fi
    ;;
  demo | bench) "$bin/$command" "$@" ;;
  *)
    sed -n '2,8s/^# \{0,1\}//p' "$0" >&2
    exit 2
    ;;
esac
