"""Compares warpfold with PyTorch on PyTorch's own tensors and streams.

Usage: python3 check.py path/to/libwarpfold_pytorch.so
"""

import ctypes
import sys

import torch


def check(library: ctypes.CDLL, stream: torch.cuda.Stream) -> None:
    with torch.cuda.stream(stream):
        items = torch.randn(10_000_001, device="cuda")[1:]
        kept = torch.empty_like(items)
        results = torch.empty(66, dtype=torch.int64, device="cuda")
        assert library.analyse(stream.cuda_stream, items.data_ptr(), len(items), kept.data_ptr(), results.data_ptr())

        bins = (items[(items >= -4) & (items < 4)] * 8).floor().long() + 32
        assert torch.equal(kept[: results[0]], items[items > 0])
        assert results[1] == items.argmax()
        assert torch.equal(results[2:], torch.bincount(bins, minlength=64))


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])
    library.analyse.argtypes = [ctypes.c_void_p] + [ctypes.c_uint64] * 4
    library.analyse.restype = ctypes.c_bool
    for stream in [torch.cuda.default_stream(), torch.cuda.Stream()]:
        check(library, stream)
    print("PyTorch agrees, on its default stream and on another.")


if __name__ == "__main__":
    main()
