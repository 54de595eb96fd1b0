#!/usr/bin/env bash
# Runs the bundle on a GPU host. It needs the NVIDIA driver and xz, and no Rust.
#
#   run.sh test [FILTER]   each test program in the bundle, through cust and cudarc. Those of `nccl::` need NCCL.
#   run.sh sanitize        compute-sanitizer's four tools over every kernel of each family in the bundle
#   run.sh examples        the examples, the first release's program, and the PyTorch check if PyTorch is installed
#   run.sh jobs            the times of tpch and sampling, and of the same jobs in PyTorch
#   run.sh demo [...]      the demo
#   run.sh bench [...]     the benchmark, with CUB built for sm_90
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
tar -xJf "$here/programs.tar.xz" -C "$bin"

sanitize() {
  local status=0 pids=() logs=() sweep=(--ignored --exact sweep::runs_on_cust)
  for program in "$bin"/test-*; do
    [[ $("$program" --list "${sweep[@]}") == *sweep::* ]] || continue
    for tool in memcheck racecheck initcheck synccheck; do
      logs+=("$bin/$tool-${program##*/test-}.log")
      compute-sanitizer --tool "$tool" --error-exitcode 1 "$program" "${sweep[@]}" >"${logs[-1]}" 2>&1 &
      pids+=($!)
    done
  done
  for i in "${!pids[@]}"; do
    wait "${pids[i]}" || status=1
    # A race within a warp is only a warning to the tool.
    if grep -q '^========= Warning' "${logs[i]}"; then status=1; fi
    echo "== $(basename "${logs[i]}" .log)"
    cat "${logs[i]}"
  done
  return $status
}

command=${1:-test}
shift || true
case $command in
  test)
    status=0
    for program in "$bin"/test-*; do
      echo "== ${program##*/}"
      "$program" --ignored "$@" || status=1
    done
    exit $status
    ;;
  sanitize) sanitize ;;
  examples)
    for program in points pipeline released tpch sampling routing voxels splats sparse; do
      "$bin/$program"
    done
    if python3 -c 'import torch' 2>/dev/null; then
      python3 "$bin/check.py" "$bin/libwarpfold_pytorch.so"
    else
      echo "PyTorch is not installed, so its check did not run."
    fi
    ;;
  jobs)
    "$bin/tpch" --scale 10 --repeat 15 --save "$bin/lineitem"
    "$bin/sampling"
    python3 "$bin/jobs.py" "$bin/lineitem"
    ;;
  demo | bench) "$bin/$command" "$@" ;;
  *)
    sed -n '2,9s/^# \{0,1\}//p' "$0" >&2
    exit 2
    ;;
esac
