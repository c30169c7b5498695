"""SmolVLM2-256M three ways in one run: locally, on `transformers serve` and on llama.cpp.

    python -m benchmarks.endpoint_real [PYTEST ARGUMENTS, such as tasks/ --vlm-sample=12]

All compute in float32, so that rounding explains little. Prints the run's summary,
then each task on which the three answers differ.
"""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import llama_cpp
from benchmarks.llama_cpp import CACHE, SMOLVLM2_256M, side_install
from benchmarks.rows import PYTEST
from benchmarks.servers import free_port, running
from pytest_vlm.records import read_run

CONFIG = """
[candidates.local]
backend = "smolvlm2-256m"
dtype = "float32"

[candidates.transformers-serve]
backend = "openai:{model}@{transformers}"

[candidates.llama-server]
backend = "openai:{model}@{llama}"
"""
NAMES = ("local", "transformers-serve", "llama-server")


@contextmanager
def transformers_serve(repository: str) -> Iterator[str]:
    port = free_port()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", repository]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    ready, log = f"http://127.0.0.1:{port}/health", CACHE / "transformers-serve.log"
    with running(command, ready, log, PYTHONPATH=side_install("openai")):
        yield f"http://127.0.0.1:{port}/v1"


def main(arguments: list[str]) -> None:
    with (
        TemporaryDirectory() as folder,
        llama_cpp.serve(SMOLVLM2_256M, "f32") as llama,
        transformers_serve(SMOLVLM2_256M) as transformers,
    ):
        config, out = Path(folder, "servers.toml"), Path(folder, "run")
        settings = CONFIG.format(model=SMOLVLM2_256M, transformers=transformers, llama=llama)
        config.write_text(settings, encoding="utf-8")
        options = [f"--vlm-config={config}", f"--vlm-out={out}", "--vlm-max-tokens=64"]
        backends = [f"--vlm-backend={name}" for name in NAMES]
        subprocess.run([*PYTEST, *options, *backends, *arguments], check=False)
        by_task = defaultdict(list)
        for record in read_run(out).counted.values():
            if record.phase == "measure":
                by_task[record.key].append(record)
    for key, records in by_task.items():
        if len({(record.response or "").strip() for record in records}) > 1:
            print(key)
            for r in sorted(records, key=lambda record: NAMES.index(record.candidate)):
                said = r.error or r.response
                print(f"  {r.candidate:<20}{r.input_tokens} tokens in, score {r.score}: {said!r}")


if __name__ == "__main__":
    main(sys.argv[1:] or ["tasks", "--vlm-sample=12"])
