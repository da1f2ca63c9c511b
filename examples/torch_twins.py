"""Times in PyTorch what classifier.c and adamw.c time in ptxelem, at the same sizes."""

import sys
from collections.abc import Callable

import torch

WIDTHS, BATCH, BATCHES = (784, 1024, 1024, 16), 512, 64


def microseconds(step: Callable[[int], object], count: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for number in range(2 * count):  # the first half warms up
        if number == count:
            start.record()
        step(number)
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3 / count


def classifier() -> None:
    layers = [part for shape in zip(WIDTHS, WIDTHS[1:]) for part in (torch.nn.Linear(*shape), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers[:-1]).cuda()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True, capturable=True)
    all_labels = torch.randint(WIDTHS[-1], (BATCHES, BATCH), device="cuda")
    patterns = torch.rand(WIDTHS[-1], WIDTHS[0], device="cuda") * 2 - 1
    samples = (0.2 * patterns[all_labels] + torch.rand(BATCHES, BATCH, WIDTHS[0], device="cuda") * 2 - 1).bfloat16()
    x, labels = samples[0].clone(), all_labels[0].clone()

    def train_step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            loss = torch.nn.functional.cross_entropy(model(x), labels)
        loss.backward()
        optimizer.step()

    def time_on_batches(step: Callable[[], object]) -> float:
        return microseconds(
            lambda n: (x.copy_(samples[n % BATCHES]), labels.copy_(all_labels[n % BATCHES]), step()), 100
        )

    plain = time_on_batches(train_step)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        train_step()
    print(
        f"classifier: a step takes {time_on_batches(graph.replay):.0f} us as a graph, and {plain:.0f} us in eager mode"
    )


def adamw() -> None:
    """PyTorch's fused AdamW takes gradients of the parameters' type, so they are f32: 28 bytes a parameter, not 26."""
    parameters = [torch.randn(1 << 20, device="cuda", requires_grad=True) for _ in range(64)]
    for parameter in parameters:
        parameter.grad = torch.randn_like(parameter)
    optimizer = torch.optim.AdamW(parameters, fused=True)
    print(f"fused AdamW, with f32 gradients: {microseconds(lambda _: optimizer.step(), 20):.0f} us")


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("error: this needs a GPU, and a PyTorch built for CUDA")
    with torch.cuda.stream(torch.cuda.Stream()):  # CUDA cannot capture the default stream
        adamw()
        classifier()
