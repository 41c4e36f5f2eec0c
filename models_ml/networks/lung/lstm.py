"""An LSTM over each node's neighbours, with its backward pass written out."""

from typing import Any

import torch
from torch import Tensor

from models_ml.networks.kernels import product

_aten = torch.ops.aten


class NeighbourLstm(torch.autograd.Function):
    """Each node's last hidden state, or zeros if it has no neighbour. Weights are laid out as in `nn.LSTM`.

    A node's input is projected once, however many neighbours it has, and the first step needs no other product.
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, for_input: Tensor, for_hidden: Tensor, bias: Tensor, steps: list[Tensor]
    ) -> Tensor:
        width = for_hidden.shape[1]
        projected = product(x, for_input, bias)
        hidden = x.new_zeros(len(x), width)
        ctx.states, before, cell = [], None, None
        for neighbours in steps:
            count = len(neighbours)
            gates = projected.index_select(0, neighbours)
            if cell is not None:
                before, cell = hidden[:count].clone(), cell[:count]
                gates += product(before, for_hidden)
            admit, keep, new, emit = gates.chunk(4, dim=1)
            # tanh(x) = 2 sigmoid(2x) - 1, so one pass over contiguous memory serves all four gates.
            new.mul_(2)
            gates.sigmoid_()
            new.mul_(2).sub_(1)
            updated = admit * new if cell is None else (admit * new).addcmul_(keep, cell)
            squashed = (2 * updated).sigmoid_().mul_(2).sub_(1)
            torch.mul(emit, squashed, out=hidden[:count])
            ctx.states.append((neighbours, gates, before, cell, squashed))
            cell = updated
        ctx.save_for_backward(x, for_input, for_hidden)
        return hidden

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor, Tensor, None]:
        x, for_input, for_hidden = ctx.saved_tensors
        width = for_hidden.shape[1]
        # A node's rows are untouched until the pass reaches its last step.
        of_hidden, of_cell = gradient.clone(memory_format=torch.contiguous_format), torch.zeros_like(gradient)
        of_projected, of_weights = x.new_zeros(len(x), 4 * width), torch.zeros_like(for_hidden)
        for neighbours, gates, before, cell, squashed in reversed(ctx.states):
            admit, keep, new, emit = gates.chunk(4, dim=1)
            hidden, carried = of_hidden[: len(gates)], of_cell[: len(gates)]
            carried += _aten.tanh_backward(hidden * emit, squashed)
            of_gates = torch.empty_like(gates)
            of_admit, of_keep, of_new, of_emit = of_gates.chunk(4, dim=1)
            torch.mul(carried, new, out=of_admit)
            torch.mul(hidden, squashed, out=of_emit)
            if cell is None:
                of_keep.zero_()
            else:
                torch.mul(carried, cell, out=of_keep)
            _aten.sigmoid_backward(of_gates, gates, grad_input=of_gates)
            _aten.tanh_backward(carried * admit, new, grad_input=of_new)
            of_projected.index_add_(0, neighbours, of_gates)
            if cell is not None:
                carried *= keep
                hidden.copy_(product(of_gates, for_hidden.T))
                of_weights += _outer(of_gates, before)
        of_x = product(of_projected, for_input.T) if ctx.needs_input_grad[0] else None
        return of_x, _outer(of_projected, x), of_weights, of_projected.sum(0), None


def _outer(gradient: Tensor, x: Tensor) -> Tensor:
    """gradient.T @ x, transposing only the narrower of the two in memory."""
    return product(x.T.contiguous(), gradient.T).T
