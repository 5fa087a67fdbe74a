"""The examples' problems in eager PyTorch, on the same input, checked and timed by the same method
as in examples/common/example.cuh. bench/examples.py puts these rows in its table.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]

Tensor = Any
Versions = Iterator[tuple[str, Callable[[], Tensor], Tensor]]  # A name, a call, the exact result.
VERSION: str = torch.__version__


def random_bits(index: Tensor, seed: int) -> Tensor:
    x = (index + seed * 0x9E3779B9) & 0xFFFFFFFF
    for _ in range(2):
        x = ((x ^ x >> 16) * 0x45D9F3B) & 0xFFFFFFFF
    return x ^ x >> 16


def random(seed: int, *shape: int, low: float = -1, high: float = 1) -> Tensor:
    bits = random_bits(torch.arange(torch.Size(shape).numel(), device="cuda"), seed)
    return (low + (high - low) * ((bits >> 8).float() * 2**-24)).view(shape)


def matmul(m: int, n: int, k: int) -> Versions:
    a, b = random(1, m, k), random(2, k, n)
    yield "PyTorch", lambda: a @ b, a.double() @ b.double()


def fusion(n: int) -> Versions:
    x, y = random(1, n), random(2, n)
    yield "PyTorch", lambda: torch.relu(1.7 * x + y), torch.relu(1.7 * x.double() + y)


def reduction(n: int) -> Versions:
    values = random(1, n, low=0.5, high=1.5)
    yield "PyTorch", values.sum, values.double().sum()


def jacobi(width: int, height: int, steps: int) -> Versions:
    def solve(start: Tensor) -> Tensor:
        grid = start.clone()
        across, down = (grid[1:-1, :-2], grid[1:-1, 2:]), (grid[:-2, 1:-1], grid[2:, 1:-1])
        inner = grid[1:-1, 1:-1]
        for _ in range(steps):
            torch.mul(torch.add(*across) + torch.add(*down), 0.25, out=inner)
        return grid

    start = random(1, height, width)
    yield "PyTorch", lambda: solve(start), solve(start.double())


def graph(n: int) -> Versions:
    def updates(values: Tensor) -> Tensor:
        state = torch.zeros_like(values)
        for _ in range(100):
            torch.add(values, state, alpha=0.99, out=state)
        return state

    values = random(1, n)
    yield "PyTorch", lambda: updates(values), updates(values.double())


def allocation(size: int, n: int) -> Versions:
    values, index = random(1, n), torch.arange(n, device="cuda")
    mirrored = (index // 256 * 256 + 256).clamp(max=n) - 1 - index % 256

    def serve() -> Tensor:
        totals = torch.zeros_like(values)
        for _ in range(20):
            workspace = torch.empty(size // 4, device="cuda")
            totals += torch.index_select(values, 0, mirrored, out=workspace[:n])
        return totals

    yield "PyTorch", serve, 20 * values[mirrored].double()


def hgemm(m: int, n: int, k: int) -> Versions:
    linear, gelu, scale = torch.nn.functional.linear, torch.nn.functional.gelu, 3 / k**0.5
    x, w = random(1, m, k).half(), random(2, n, k, low=-scale, high=scale).half()
    bias, product = random(3, n).half(), linear(x.float(), w.float())
    yield "PyTorch", lambda: linear(x, w), product
    exact = gelu(product.double() + bias, approximate="tanh")
    yield "PyTorch+GELU", lambda: gelu(linear(x, w, bias), approximate="tanh"), exact


def sort(n: int) -> Versions:
    index = torch.arange(n, device="cuda")
    keys = random_bits(index // 2, 1) - 2**31
    order = (keys * 2**31 + index).sort().indices  # These differ, so they have one order.
    keys = keys.int()
    yield "PyTorch", lambda: keys.sort(stable=True).indices, order


PROBLEMS: dict[str, Callable[..., Versions]] = {
    **{f.__name__: f for f in (matmul, fusion, reduction, jacobi, graph, allocation, hgemm, sort)},
    "allreduce": reduction,
    "race": reduction,
}


def microseconds(call: Callable[[], Tensor], single_calls: bool, rests: bool) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)

    def turn(calls: int) -> float:
        if rests:
            time.sleep(0.01)
        if not single_calls:
            call()
        start.record()
        for _ in range(calls):
            call()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) * 1e3 / calls

    first = turn(1)
    calls = 1 if single_calls else 1 + int(2000 / (first + 1))
    rounds = 301 if single_calls else max(3, min(15, int(1e5 / first)))
    return statistics.median(turn(calls) for _ in range(rounds))


def measure(name: str, size: str) -> Iterator[tuple[str, float, float]]:
    """Yields each version's name, error and microseconds."""
    extents = [int(extent) for extent in size.split("x")]
    for version, call, exact in PROBLEMS[name](*extents):
        error = float((call().double() - exact).abs().max() / exact.abs().max())
        single_calls = name == "reduction" and extents[0] <= 2**22
        yield version, error, microseconds(call, single_calls, rests=name == "hgemm")
    torch.cuda.empty_cache()
