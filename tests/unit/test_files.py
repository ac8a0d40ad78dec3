import os

import pytest

from phonebrand import PhonebrandError
from phonebrand.files import find_photos


def test_a_folder_gives_its_pictures_and_not_its_litter(tmp_path):
    pictures = ["B.JPG", "a b+%.heic", "nested/华为.png"]
    litter = [".DS_Store", "._B.JPG", "Thumbs.db", "notes.txt", ".cache/x.jpg"]
    for name in [*pictures, *litter, "@eaDir/THUMB_M.jpg", "$RECYCLE.BIN/$R1.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_photos([tmp_path]) == [tmp_path / name for name in pictures]


def test_linked_folders_are_searched_and_no_photo_comes_twice(tmp_path):
    for folder in ("elsewhere", "photos/may", "unrelated"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.jpg").touch()
    photos = tmp_path / "photos"
    for link, target in {"june": "../elsewhere", "latest": "may", "loop": ".", "up": ".."}.items():
        (photos / link).symlink_to(target)
    assert find_photos([photos]) == [photos / "june/a.jpg", photos / "may/a.jpg"]


def test_a_subfolder_that_cannot_be_read_is_kept_for_its_error(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # permissions would not hold root back
        if path.endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    (tmp_path / "closed").mkdir()
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert find_photos([tmp_path]) == [tmp_path / "closed"]


def test_a_named_file_is_kept_whatever_it_is(tmp_path):
    assert find_photos([tmp_path / "absent.txt"]) == [tmp_path / "absent.txt"]


def test_finding_nothing_is_an_error(tmp_path):
    with pytest.raises(PhonebrandError, match="no photos"):
        find_photos([tmp_path])
