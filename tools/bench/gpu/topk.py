"""The cases of pooled top-k. Its rival is torch.topk alone, which does not expand the pools."""

from functools import partial

import torch
from case import Case, Tensors, random
from torch import Tensor

POOL = 4


def draw(rows: int, width: int) -> Tensors:
    lengths = torch.full((rows,), width, dtype=torch.int32, device="cuda")
    return {"score": random("f32", rows, width), "lengths": lengths}


def topk_alone(k: int, score: Tensor, lengths: Tensor) -> Tensor:
    return torch.topk(score, k, sorted=False).indices


def error(k: int, inputs: Tensors, outputs: list[Tensor]) -> float:
    """The tokens must be the very same. A stable sort lets the lower index win a tie."""
    pools = inputs["score"].double().sort(descending=True, stable=True).indices[:, :k]
    tokens = pools.sort().values[..., None] * POOL + torch.arange(POOL, device="cuda")
    same = torch.equal(outputs[0].sort().values.long(), tokens.flatten(1))
    return 0.0 if same else float("inf")


def case(k: int, rows: int, width: int) -> Case:
    return Case(
        f"kpool_topk {k} of {width}, {rows} rows",
        {"group_topk": k, "pool": POOL},
        partial(draw, rows, width),
        partial(error, k),
        {"eager": partial(topk_alone, k)},
    )


def cases() -> list[Case]:
    return [case(512, 256, 32768), case(2048, 256, 32768)]
