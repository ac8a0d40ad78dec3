"""Untrained accuracy: python -m benchmarks.accuracy FOLDER... (a subfolder for each brand)."""

import sys
from pathlib import Path

from phonebrand import PhotoError, Recognizer
from phonebrand.files import find_photos


def measure(recognizer: Recognizer, folder: Path, thorough: bool = False) -> dict[str, float]:
    """Shares of the folder's photos. A `retake` or an error counts as a wrong brand."""
    photos = find_photos([folder])
    labels = [photo.parent.name for photo in photos]
    right = accepted = rightly_accepted = retakes = read = 0
    for label, verdict in zip(labels, recognizer.stream(photos, thorough=thorough), strict=True):
        if isinstance(verdict, PhotoError):
            continue
        # Where the labels include `other`, it stands for every brand outside them.
        is_other = verdict.brand is not None and verdict.brand not in labels
        is_right = verdict.brand == label or (label == "other" and is_other)
        right += is_right
        accepted += verdict.decision == "accept"
        rightly_accepted += verdict.decision == "accept" and is_right
        retakes += verdict.decision == "retake"
        read += verdict.text is not None
    return {
        "accuracy": right / len(photos),
        "accepted": accepted / len(photos),
        "precision of accept": rightly_accepted / max(accepted, 1),
        "retake": retakes / len(photos),
        "lettering read": read / len(photos),
    }


def main() -> None:
    recognizer = Recognizer()
    print(recognizer.bundle.version)
    for folder in map(Path, sys.argv[1:]):
        shares = measure(recognizer, folder)
        print(folder, *(f"{name} {share:.1%}" for name, share in shares.items()), sep=" | ")


if __name__ == "__main__":
    main()
