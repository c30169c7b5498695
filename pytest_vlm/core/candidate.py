"""A model, with everything that changes its answers."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(ge=1)]
Dollars = Annotated[float, Meta(ge=0)]
StructuredOutput = Literal["prompt", "json_object", "native_preferred", "native_only"]


class Price(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """USD per million tokens, or per hour."""

    input: Dollars | None = None
    output: Dollars | None = None
    cached_input: Dollars | None = None
    hour: Dollars | None = None

    def __post_init__(self) -> None:
        per_token = (self.input is not None, self.output is not None)
        if per_token != (self.hour is None, self.hour is None):
            raise ValueError("give both `input` and `output`, or `hour` alone")


class Asking(Struct, frozen=True, omit_defaults=True, kw_only=True, forbid_unknown_fields=True):
    """What a candidate is asked. At the top of the configuration these hold for all."""

    prompt: str | None = None
    system: str | None = None
    max_tokens: Positive | None = None
    max_image_side: Positive | None = None
    pdf_dpi: Positive = 150
    video_frames: Positive = 8
    structured_output: StructuredOutput = "prompt"
    parameters: dict[str, Any] = {}


class Candidate(Asking, frozen=True, kw_only=True):
    backend: str
    name: str = ""

    dtype: str | None = None
    device: str | None = None
    quantization: str | None = None
    adapter: str | None = None
    version: str | None = None
    hardware: str | None = None
    size_b: Annotated[float, Meta(gt=0)] | None = None

    server: str | None = None
    headers: dict[str, str] = {}
    api_key_env: str | None = None
    concurrency: Positive | None = None
    timeout_seconds: Annotated[float, Meta(gt=0)] | None = None
    price: Price | None = None
    provider_order: tuple[str, ...] = ()
    allow_fallbacks: bool = False
    data_collection: Literal["deny", "allow"] = "deny"
    disable_cache: bool = True
