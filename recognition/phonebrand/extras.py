"""Says what to install when an optional part is asked for."""

from importlib.util import find_spec

from phonebrand.errors import ModelError


def require_paper() -> None:
    if not all(map(find_spec, ("easyocr", "keras", "skimage", "tensorflow"))):
        raise ModelError(
            "The paper preset needs TensorFlow and EasyOCR. "
            "Install them from the project's folder with: pip install '.[paper]'"
        )
