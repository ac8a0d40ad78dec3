"""A first look at a smaller picture, which is enough for most photos."""

from phonebrand.embed import siglip
from phonebrand.state import PhotoState


class Model(siglip.Model):
    def is_glance(self, state: PhotoState) -> bool:
        return not state.thorough  # a thorough photo gets the full look at once
