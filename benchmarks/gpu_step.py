"""Where a training step spends its time on a GPU: python -m benchmarks.gpu_step [MODEL]"""

import sys

import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.simulated_tiles import simulated_patient
from benchmarks.timing import median_seconds
from benchmarks.training import BATCH, DEVICE, ours
from models_ml.networks.network import Architecture
from models_ml.networks.steps import fastest_precision
from models_ml.networks.tiles import Tiles

STEPS = 20


def main(model: str = "gin-topk") -> None:
    tiles = Tiles.joined([simulated_patient(seed, 0) for seed in range(74)]).read(torch.arange(STEPS * BATCH))
    architecture = Architecture(*model.split("-"), features=tiles.features.shape[2], classes=2)
    epoch = ours(architecture, tiles, torch.randint(2, (len(tiles),)), fastest_precision(DEVICE))
    seconds = median_seconds({model: epoch}, rounds=9)[model]
    print(f"{model}: {seconds / STEPS * 1e6:.0f} µs a step, {len(tiles) / seconds:,.0f} tiles a second", flush=True)
    with profile(activities=[ProfilerActivity.CUDA], acc_events=True) as profiler:
        epoch()
    kernels = [event for event in profiler.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    kernels.sort(key=lambda event: event.time_range.start)
    print(f"{len(kernels) / STEPS:.0f} kernels take {sum(each.device_time for each in kernels) / STEPS:.0f} µs")
    for kernel in kernels[-(len(kernels) // STEPS) :]:
        name = kernel.name.replace("at::native::", "").replace("(anonymous namespace)::", "").removeprefix("void ")
        print(f"{kernel.device_time:6.1f} {name[:110]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
