"""Keeps IMEIs and serial numbers out of results."""

import re

MASK = "*"
# Five digits may be one group of an IMEI, boxed alone by the detector. Between digits there
# may be spaces and punctuation, or the letters that digits are misread as.
_LONG_NUMBER = re.compile(r"\d(?:[\W_BDIOSZlo]{0,3}\d){4,}")


def mask_numbers(text: str) -> str:
    return _LONG_NUMBER.sub(lambda number: re.sub(r"\w", MASK, number[0]), text)
