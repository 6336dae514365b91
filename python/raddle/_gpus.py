"""The GPUs that raddle can pose as. Wrappers choose kernels and grids by these figures."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Gpu:
    """The fields are those of `torch.cuda.get_device_properties`."""

    name: str
    major: int
    minor: int
    multi_processor_count: int
    shared_memory_per_block_optin: int
    shared_memory_per_multiprocessor: int
    L2_cache_size: int
    total_memory: int = 80 << 30
    shared_memory_per_block: int = 48 << 10
    regs_per_multiprocessor: int = 1 << 16
    max_threads_per_multi_processor: int = 2048
    max_threads_per_block: int = 1024
    warp_size: int = 32
    gcnArchName: str = ""


GPUS = {
    "a100": Gpu("NVIDIA A100", 8, 0, 108, 163 << 10, 164 << 10, 40 << 20),
    "h100": Gpu("NVIDIA H100", 9, 0, 132, 227 << 10, 228 << 10, 50 << 20),
}
DEFAULT_GPU = "a100"
