"""What a worker draws for people, on a real Redis and store. It blanks nothing here."""

import io

import pytest
from PIL import Image

from phonebrand.errors import PhotoError
from phonebrand.verdict import Failure
from phonebrand_workers.previews import Previewer
from tests.support import toy
from tests.support.pictures import encoded


@pytest.fixture
def drawn(fleet, monkeypatch):
    monkeypatch.setattr(Previewer, "_censor", staticmethod(lambda pixels, _: pixels))

    def drawn(job, outcome):
        fleet.finish(job, outcome)
        Previewer(fleet, None).draw(job.id)
        fleet.previews.check(job.id)
        return fleet.previews.get(job.id)

    return drawn


def test_a_cropped_photo_is_shown_as_its_crop_at_full_detail(fleet, drawn):
    frame, region = Image.new("L", (2400, 1200), "black"), (1600, 400, 1800, 800)
    frame.paste("white", region)
    verdict = toy.verdict().model_copy(update={"region": region})
    preview = drawn(toy.accept(fleet, encoded(frame, "PNG")), verdict)
    shown = Image.open(io.BytesIO(preview.jpeg)).convert("L")
    assert (preview.region, shown.size, shown.getextrema()) == (region, (200, 400), (255, 255))


def test_a_photo_that_crashes_workers_is_not_opened_again(fleet, drawn):
    with pytest.raises(PhotoError, match="three times"):
        drawn(toy.accept(fleet), Failure(code="worker_crashed", message="three times"))


def test_a_photo_that_is_gone_leaves_the_review_queue(fleet, drawn):
    kept, gone = toy.accept(fleet), toy.accept(fleet)
    fleet.archive.delete_photo(gone)
    drawn(kept, toy.verdict(decision="review"))
    with pytest.raises(PhotoError, match="no longer"):
        drawn(gone, toy.verdict(decision="review"))
    assert [job_id for _, job_id, _ in fleet.reviews.entered()] == [kept.id]
