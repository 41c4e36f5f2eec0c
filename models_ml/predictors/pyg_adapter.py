"""Dense batches of tiles as PyG's sparse ones."""

import warnings

import torch
from torch import Tensor, nn

from warehouse.errors import StudyError

with warnings.catch_warnings(action="ignore"):  # PyG objects to torch-cluster, which we use ourselves.
    from torch_geometric.data import Batch


class SparseAdapter(nn.Module):
    def __init__(self, module: nn.Module, features: int, classes: int) -> None:
        super().__init__()
        self.module = module
        # A first pass gives lazy layers their weights, and shows a wrong shape before any training.
        with torch.no_grad():
            output = self.eval()(torch.zeros(2, 3, features), 1 - torch.eye(3).expand(2, 3, 3), torch.tensor([3, 3]))
        if (shape := tuple(getattr(output, "shape", ()))) != (2, classes):
            raise StudyError(
                f"For 2 tiles of 3 cells, the plugin's module must return logits of shape (2, {classes}), not {shape}. "
                "Pool over each tile's cells, as `global_mean_pool(x, data.batch)` does."
            )

    def forward(self, x: Tensor, adjacency: Tensor, sizes: Tensor) -> Tensor:
        ptr = nn.functional.pad(sizes.cumsum(0), (1, 0))
        tile, source, target = adjacency.nonzero(as_tuple=True)
        weights = adjacency[tile, source, target]
        batch = Batch(
            x=x[torch.arange(x.shape[1], device=x.device) < sizes[:, None]],
            edge_index=torch.stack([source, target]) + ptr[tile],
            edge_weight=weights,
            edge_attr=weights[:, None],
            batch=torch.repeat_interleave(sizes),
            ptr=ptr,
        )
        return self.module(batch)
