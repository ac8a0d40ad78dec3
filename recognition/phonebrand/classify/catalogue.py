"""Compares the picture's vector with a prompt for each product line, and some for each view."""

from collections.abc import Sequence

import numpy as np

from phonebrand.arithmetic import softmax
from phonebrand.bundle import Bundle, Step
from phonebrand.pretrained.siglip import prompt_vectors
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState


class Model:
    needs_pixels = False

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights and bundle.prompts
        template, views = bundle.prompts.brand_template, bundle.prompts.views
        lines = [line for brand in bundle.catalogue.values() for line in brand.lines]
        line_prompts = [template.replace("{}", line) for line in lines]
        view_prompts = [prompt for prompts in views.values() for prompt in prompts]
        vectors = prompt_vectors(line_prompts + view_prompts, step.weights, resources.weights)

        scale = bundle.prompts.similarity_scale
        self._brands = _Choice(
            {key: len(brand.lines) for key, brand in bundle.catalogue.items()},
            vectors[: len(line_prompts)] * scale,
            bundle.prompts.sharpness,
        )
        self._views = _Choice(
            {view: len(prompts) for view, prompts in views.items()},
            vectors[len(line_prompts) :] * scale,
        )

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [self.classify(state) for state in states]

    def classify(self, state: PhotoState) -> PhotoState:
        # A second look may find a small phone, but only the whole frame tells screen from back.
        views = state.views if state.is_screen_likelier else self._views.weigh(state.vector)
        return state.having(brands=self._brands.weigh(state.vector), views=views)


class _Choice:
    """Alternatives that each own some consecutive rows of `vectors`, and pool their odds."""

    def __init__(self, rows: dict[str, int], vectors: Floats, sharpness: float = 1) -> None:
        self._names = list(rows)
        self._starts = np.cumsum([0, *rows.values()])[:-1]
        self._vectors = vectors
        self._sharpness = sharpness

    def weigh(self, embedding: Floats) -> dict[str, float]:
        logits = self._sharpness * np.logaddexp.reduceat(self._vectors @ embedding, self._starts)
        return softmax(dict(zip(self._names, logits.tolist(), strict=True)))
