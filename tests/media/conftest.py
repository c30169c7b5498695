from io import BytesIO

import pytest
from PIL import Image

from pytest_vlm.core.candidate import Asking
from pytest_vlm.media import MediaStore, locate


@pytest.fixture
def store():
    with MediaStore() as store:
        yield store


@pytest.fixture
def media_of(tmp_path):
    """Media for a file name under tmp_path, a URL, or bytes, which are saved first."""

    def media_of(source, name="picture.bin"):
        if isinstance(source, bytes):
            (tmp_path / name.partition("#")[0]).write_bytes(source)
            source = name
        return locate(str(source), [tmp_path], tmp_path)

    return media_of


@pytest.fixture
def prepare(store, media_of):
    def prepare(source, name="picture.bin", perturbation=None, seed=0, **asking):
        return store.prepare(media_of(source, name), Asking(**asking), perturbation, seed)

    return prepare


@pytest.fixture
def shown(prepare):
    """A file's pixels, having checked that a server would get the very same ones."""

    def shown(source, **settings):
        (picture,) = prepare(source, **settings).pictures
        _, data = picture.encoded({"image/jpeg", "image/png"})
        image = picture.image()
        assert (image.mode, image.size, image.info) == ("RGB", picture.size, {})
        assert Image.open(BytesIO(data)).convert("RGB").tobytes() == image.tobytes()
        return image

    return shown
