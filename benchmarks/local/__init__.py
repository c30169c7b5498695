"""Local models beside the plain `generate` loop and llama.cpp.

python -m benchmarks local
"""

from benchmarks.local import gpu, oml, pages

ROWS = {
    "local-oml": oml.fast_mode,
    "local-pages": pages.fast_mode,
    "local-llama-cpp": pages.beside_llama_cpp,
    "local-int8": pages.int8,
    "local-int8-score": oml.int8_score,
    "local-measure": pages.measure_mode,
    "local-gpu": gpu.batching,
    "local-gpu-measure": gpu.measure_mode,
}
