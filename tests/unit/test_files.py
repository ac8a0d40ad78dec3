import pytest

from phonebrand import PhonebrandError
from phonebrand.files import find_photos


def test_a_folder_gives_its_pictures_and_not_its_litter(tmp_path):
    pictures = ["B.JPG", "a b+%.heic", "nested/华为.png"]
    for name in [*pictures, ".DS_Store", "._B.JPG", "Thumbs.db", "notes.txt", ".cache/x.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_photos([tmp_path]) == [tmp_path / name for name in pictures]


def test_a_named_file_is_kept_whatever_it_is(tmp_path):
    assert find_photos([tmp_path / "absent.txt"]) == [tmp_path / "absent.txt"]


def test_finding_nothing_is_an_error(tmp_path):
    with pytest.raises(PhonebrandError, match="no photos"):
        find_photos([tmp_path])
