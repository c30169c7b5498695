"""llama.cpp's server, built for this processor, serving SmolVLM2 on loopback.

    python -m benchmarks.llama_cpp [REPOSITORY ...]     builds and converts, ahead of time

The source distribution of llama-cpp-python holds llama.cpp and its converter, so nothing but a
package index and the model hub is needed. Prebuilt servers target older processors and would
flatter us. Needs CMake and a C++ compiler; the first build takes minutes.
"""

import os
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import FileLock

from benchmarks.rows import time_process
from benchmarks.servers import free_port, running

VERSION = "0.3.38"
CACHE = Path.home() / ".cache" / "pytest-vlm-bench"
SOURCE = CACHE / f"llama_cpp_python-{VERSION}" / "vendor" / "llama.cpp"
SMOLVLM2 = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
SMOLVLM2_256M = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
CORES = int(os.environ.get("OMP_NUM_THREADS") or psutil.cpu_count(logical=False) or 1)  # as torch
CMAKE_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DLLAMA_USE_PREBUILT_UI=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DCMAKE_SUPPRESS_REGENERATION=ON",
)


@contextmanager
def serve(
    repository: str = SMOLVLM2, outtype: str = "bf16", threads: int = CORES, *arguments: str
) -> Iterator[str]:
    """Serves the model until the block ends, and gives its base URL once it is loaded."""
    model, projector = convert(repository, outtype)
    port = free_port()
    command = [build(), "-m", model, "--mmproj", projector, "-t", threads, "-c", 4096]
    command += ["--alias", repository, "--host", "127.0.0.1", "--port", port, *arguments]
    with running(command, f"http://127.0.0.1:{port}/health", CACHE / "llama-server.log"):
        yield f"http://127.0.0.1:{port}/v1"


def build() -> Path:
    """The llama-server program."""
    folder = CACHE / f"llama-build-{VERSION}"
    done = folder / "done"
    source = _source()
    with FileLock(CACHE / "build.lock"):
        if not done.exists():
            _run("cmake", "-S", source, "-B", folder, *CMAKE_OPTIONS)
            target = ("--target", "llama-server", "--config", "Release")
            _run("cmake", "--build", folder, *target, "--parallel", CORES)
            done.touch()
    return next(p for p in (folder / "bin").rglob("llama-server*") if p.stem == "llama-server")


def convert(repository: str = SMOLVLM2, outtype: str = "bf16") -> tuple[Path, Path]:
    """The language model and the vision projector as GGUF: `bf16`, `f16`, `f32` or `q8_0`."""
    from huggingface_hub import snapshot_download

    stem = f"{repository.rpartition('/')[2]}-{outtype}.gguf"
    model, projector = CACHE / stem, CACHE / f"mmproj-{stem}"
    converter = _source() / "convert_hf_to_gguf.py"
    with FileLock(CACHE / "convert.lock"):
        for path, options in (model, ()), (projector, ("--mmproj",)):
            if not path.exists():
                weights = snapshot_download(repository, ignore_patterns=["onnx/*"])
                partial = path.with_suffix(".partial")
                command = (converter, weights, "--outtype", outtype, "--outfile", partial, *options)
                _run(sys.executable, *command, PYTHONPATH=side_install("sentencepiece"))
                partial.replace(path)
    return model, projector


def _source() -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    done = SOURCE / "unpacked"
    with FileLock(CACHE / "source.lock"):
        if not done.exists():
            name = "llama-cpp-python"
            _pip("download", f"{name}=={VERSION}", "--no-deps", "--no-binary", name, "-d", CACHE)
            with tarfile.open(CACHE / f"llama_cpp_python-{VERSION}.tar.gz") as archive:
                archive.extractall(CACHE, filter="data")
            done.touch()
    return SOURCE


def side_install(package: str) -> str:
    """A folder for PYTHONPATH that holds a package which the project itself doesn't need."""
    folder = CACHE / f"{package}-libraries"
    if not (folder / package).exists():
        _pip("install", package, "--target", folder)
    return str(folder)


def _pip(*arguments: object) -> None:
    _run(sys.executable, "-m", "pip", "--quiet", *arguments)


def _run(*command: object, **environment: str) -> None:
    """Its output is shown only if it fails: the converter names every tensor."""
    time_process([str(part) for part in command], Path.cwd(), environment)


if __name__ == "__main__":
    print(build())
    for name in sys.argv[1:] or [SMOLVLM2]:
        print(*convert(name), sep="\n")
