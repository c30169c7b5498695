"""How one run is made. Each field is the `--vlm-` option of the same name."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from pytest_vlm.core.candidate import Positive

Count = Annotated[int, Meta(ge=0)]
AboveZero = Annotated[float, Meta(gt=0)]


class Options(Struct, frozen=True, kw_only=True):
    fast: bool = False
    warmup: Count | None = None
    repetitions: Positive = 1
    time_sample: Count = 0
    concurrency: Positive | None = None
    max_tokens: Positive | None = None
    timeout: AboveZero | None = None
    retries: Count = 2
    seed: Count = 0
    sample: Positive | None = None
    shard: tuple[Positive, Positive] | None = None
    budget: AboveZero | None = None
    perturb: tuple[str, ...] = ()
    judge: str | None = None
    rubric: str | None = None
    no_cache: bool = False
    no_media: bool = False
    debug: bool = False

    gates: tuple[str, ...] = ()
    require: Literal["all", "any"] = "all"
    tolerance: Annotated[float, Meta(ge=0, le=1)] = 0.02
    strict: bool = False
    review: bool = False

    @property
    def warmups(self) -> int:
        if self.warmup is not None:
            return self.warmup
        return 0 if self.fast and not self.time_sample else 1
