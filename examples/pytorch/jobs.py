"""Times the jobs of `tpch` and `sampling` in PyTorch. Where a job has several usual forms, it times each.

Usage: jobs.py FOLDER, with the columns that `tpch --save FOLDER` wrote.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy
import torch
from torch import Tensor

Table = dict[str, Tensor]
GROUPS = 6


def microseconds(work: Callable[[], object], repeats: int = 15) -> float:
    """The median time on the host's clock to the end of the work, after a first run."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:])


def q6_rows(t: Table) -> Tensor:
    in_year = (t["shipped"] >= 8766) & (t["shipped"] < 9131)
    return in_year & (t["discount"] >= 5) & (t["discount"] <= 7) & (t["quantity"] < 24)


def q6_masked(t: Table) -> object:
    return (t["price"] * (t["discount"] * q6_rows(t))).sum().item()


def q6_indexed(t: Table) -> object:
    rows = q6_rows(t).nonzero().squeeze(1)
    return (t["price"][rows] * t["discount"][rows]).sum().item()


def q1_terms(t: Table) -> tuple[Tensor, list[Tensor]]:
    """Each row's group, with one more for those that are dropped, and what it adds."""
    group = torch.where(t["shipped"] <= 10471, t["flag"] * 2 + t["status"], GROUPS)
    discounted = t["price"] * (100 - t["discount"])
    return group, [t["quantity"], t["price"], discounted, discounted.long() * (100 + t["tax"])]


def q1_index_add(t: Table) -> object:
    group, terms = q1_terms(t)
    index, zeros = group.int(), torch.zeros(GROUPS + 1, dtype=torch.int64, device="cuda")
    sums = [zeros.index_add(0, index, term.long()) for term in terms]
    return torch.stack([*sums, group.bincount(minlength=GROUPS + 1)])[:, :GROUPS].tolist()


def q1_masked(t: Table) -> object:
    group, terms = q1_terms(t)
    masks = (group == number for number in range(GROUPS))
    sums = [torch.stack([*((term * mask).sum() for term in terms), mask.sum()]) for mask in masks]
    return torch.stack(sums, 1).tolist()


def distinct_parts(t: Table) -> object:
    return len(t["part"].unique())


def top_orders(t: Table) -> object:
    orders, places = t["order"].unique(return_inverse=True)
    totals = torch.zeros_like(orders, dtype=torch.int64).index_add_(0, places, t["price"].long()).topk(3)
    return list(zip(orders[totals.indices].tolist(), totals.values.tolist(), strict=True))


def sample(logits: Tensor) -> Tensor:
    """Top-k of 50, top-p of 0.9 and a draw. Unlike `multinomial`, the exponential race does not wait for the device."""
    best = logits.topk(50)
    shares = (best.values / 1.0).softmax(-1)
    shares = shares * (shares.cumsum(-1) - shares < 0.9)
    return best.indices.gather(-1, (shares / torch.empty_like(shares).exponential_()).argmax(-1, keepdim=True))


def time_sampling() -> None:
    logits, replays = 3 * torch.randn(64, 131072, device="cuda"), 100
    logits[torch.rand_like(logits) < 0.125] = -torch.inf
    eager = microseconds(lambda: [sample(logits) for _ in range(replays)])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sample(logits)
    captured = microseconds(lambda: [graph.replay() for _ in range(replays)])
    print(f"sampling: {eager / replays:.1f} us, and {captured / replays:.1f} us as a graph")


def main() -> None:
    table = {path.stem: torch.from_numpy(numpy.load(path)).cuda() for path in Path(sys.argv[1]).glob("*.npy")}
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    for job in [q6_masked, q6_indexed, q1_index_add, q1_masked, distinct_parts, top_orders]:
        print(f"{job.__name__}: {microseconds(lambda job=job: job(table)):.0f} us, for {job(table)}")
    time_sampling()


if __name__ == "__main__":
    main()
