"""One phone gets one brand, however it was saved."""

from PIL import Image

from phonebrand.samples import draw_phone
from tests.support.pictures import encoded, in_every_format


def test_the_same_phone_gets_the_same_brand_in_every_format(recognizer):
    phone = draw_phone("NOKIA")
    huge = encoded(phone.resize((6000, 8000), Image.Resampling.NEAREST))
    files = in_every_format(phone) | {"48-megapixels.jpg": huge}
    verdicts = recognizer.recognize(list(files.values()))
    found = {name: (v.brand, v.decision) for name, v in zip(files, verdicts, strict=True)}
    assert found == dict.fromkeys(files, ("nokia", "accept"))
