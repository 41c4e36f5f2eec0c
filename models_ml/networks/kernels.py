"""The two operations in which training spends its time."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# On AMD processors oneDNN multiplies fp32 matrices twice as fast as the MKL that torch would use.
_ONEDNN = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, relu: bool = False) -> Tensor:
    """x @ weight.T + bias for matrices, with no gradient."""
    if _ONEDNN and x.is_cpu and x.dtype != torch.float64 and x.is_contiguous():
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "relu" if relu else "none", [], "")
    result = functional.linear(x, weight, bias)
    return result.relu_() if relu else result


class DenseRelu(torch.autograd.Function):
    """relu(x @ weight.T + bias) for (rows, features). `known` is that result if it is already at hand."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, known: Tensor | None) -> Tensor:
        result = product(x, weight, bias, relu=True) if known is None else known.view_as(known)
        ctx.save_for_backward(x, weight, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        x, weight, result = ctx.saved_tensors
        gradient = torch.ops.aten.threshold_backward(gradient, result, 0)
        for_x = product(gradient, weight.T) if ctx.needs_input_grad[0] else None
        transposed = gradient.T.contiguous() if x.is_cpu and x.dtype == torch.float32 else gradient.T
        return for_x, product(transposed, x.T), gradient.sum(0), None


def max_over_cells(x: Tensor) -> Tensor:
    """(B, N, W) to (B, W). Pooling with the width last in memory is vectorised, where `max` is not."""
    return functional.max_pool2d(x.unsqueeze(2).permute(0, 3, 1, 2), (x.shape[1], 1)).flatten(1)
