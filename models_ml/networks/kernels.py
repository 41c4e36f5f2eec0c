"""The operations in which training spends its time, with gradients in as few passes as they allow."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# On AMD processors oneDNN multiplies fp32 matrices twice as fast as the MKL that torch would use.
_ONEDNN = torch.backends.mkldnn.is_available() and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, *, relu: bool = False) -> Tensor:
    """x @ weight.T + bias for matrices, with no gradient. `relu` needs a bias."""
    if _ONEDNN and x.is_cpu and x.dtype != torch.float64 and x.is_contiguous():
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "relu" if relu else "none", [], "")
    if relu and bias is not None:
        return torch._addmm_activation(bias, x, weight.T)
    return functional.linear(x, weight, bias)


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


class Gate(torch.autograd.Function):
    """x = h tanh(scores) for h (B, K, W), and the readout (B, 2W): the max of x, and its mean weighted by `shares`.

    With a `direction`, the scores are h @ direction, and their gradient goes to those two.
    """

    @staticmethod
    def forward(ctx: Any, h: Tensor, scores: Tensor, shares: Tensor, direction: Tensor | None) -> tuple[Tensor, Tensor]:
        gates = scores.tanh().view(*shares.shape, 1)
        x = h * gates.to(h.dtype)
        peaks, places = _max_over_cells(x)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(h, gates, shares, direction, places)
        return x, torch.cat([peaks, torch.bmm(shares[:, None], x)[:, 0]], dim=1)

    @staticmethod
    def backward(ctx: Any, of_x: Tensor | None, of_readout: Tensor) -> tuple[Tensor | None, ...]:
        h, gates, shares, direction, places = ctx.saved_tensors
        of_peaks, of_means = of_readout[:, None].chunk(2, dim=2)
        shares = shares[:, :, None]
        gradient = shares * of_means if of_x is None else of_x.addcmul(shares, of_means)
        gradient.scatter_add_(1, places[:, None], of_peaks)
        for_scores = torch.ops.aten.tanh_backward((gradient * h).sum(2, keepdim=True).to(gates.dtype), gates)
        gradient.mul_(gates.to(h.dtype))
        if direction is None:
            return gradient, for_scores.flatten(), None, None
        return gradient.addcmul_(for_scores, direction), None, None, for_scores.flatten() @ h.flatten(0, 1)


class Cast(torch.autograd.Function):
    """Tensors of one precision in another. A GPU does them all in one launch."""

    @staticmethod
    def forward(ctx: Any, precision: torch.dtype, *tensors: Tensor) -> tuple[Tensor, ...]:
        ctx.precision = tensors[0].dtype
        return _copies(tensors, precision)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *_copies([each.contiguous() for each in gradients], ctx.precision)


def _copies(tensors: Sequence[Tensor], precision: torch.dtype) -> tuple[Tensor, ...]:
    copies = [torch.empty_like(each, dtype=precision) for each in tensors]
    torch._foreach_copy_(copies, list(tensors))
    return tuple(copies)


def _max_over_cells(x: Tensor) -> tuple[Tensor, Tensor]:
    """(B, N, W) to (B, W) values and places. On a CPU, pooling with the width last is vectorised and `max` is not."""
    if not x.is_cpu:
        return x.max(1)
    peaks, places = functional.max_pool2d(x.unsqueeze(2).permute(0, 3, 1, 2), (x.shape[1], 1), return_indices=True)
    return peaks.flatten(1), places.flatten(1)
