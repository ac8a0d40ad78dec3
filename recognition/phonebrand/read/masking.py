"""Keeps IMEIs and serial numbers out of results."""

import re

MASK = "*"
# Five digits may be one group of an IMEI, boxed alone by the detector. Between digits there
# may be spaces and punctuation, or the letters that digits are misread as.
_LONG_NUMBER = re.compile(r"\d(?:[\W_BDIOSZlo]{0,3}\d){4,}")
# Such as Apple's F2LXK1ABJCM5: long, and with a digit that is not just a model's number at its end.
_SERIAL = re.compile(r"(?=[A-Z\d]*\d[A-Z]+\d|[A-Z\d]*\d[A-Z]{5})[A-Z\d]{10,}")


def mask_numbers(text: str) -> str:
    for pattern in (_SERIAL, _LONG_NUMBER):
        text = pattern.sub(lambda number: re.sub(r"\w", MASK, number[0]), text)
    return text
