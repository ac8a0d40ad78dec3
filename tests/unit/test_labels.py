import pytest

from phonebrand import DataError
from phonebrand.brands import load_catalogue
from phonebrand.labels import read_labels
from phonebrand.labels.names import brand_keys

CATALOGUE = load_catalogue()


@pytest.fixture
def read(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a 1.jpg", "华.jpg"):
        (tmp_path / "in" / name).touch()

    def read(content):
        table = tmp_path / "labels.csv"
        table.write_bytes(content.encode() if isinstance(content, str) else content)
        examples = read_labels(table, CATALOGUE)
        return [(each.path.relative_to(tmp_path).as_posix(), each.brand) for each in examples]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "file,brand\nin/a 1.jpg,apple\nin/华.jpg,huawei\n",
        "\ufeffFile;Brand\r\nin\\a 1.jpg;iPhone\r\n;\r\n\r\nin\\华.jpg;华为\r\n",
        'Phones, May\n\nnote,BRAND ,file\n"x, y",Apple,"in/a 1.jpg"\n, HUAWEI , in/华.jpg',
        "sep=\t\nfile\tbrand\nC:\\Users\\li\\in\\a 1.jpg\tapple\n./in/华.jpg\thuawei\n",
        "file,brand\nIN/A 1.JPG,apple\n/Users/li/may/in/华.jpg,huawei\n",
    ],
)
def test_a_table_as_people_save_it(read, content):
    assert read(content) == [("in/a 1.jpg", "apple"), ("in/华.jpg", "huawei")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("in/a 1.jpg,apple\n", "needs a header"),
        ("file,brand\n", "no rows"),
        ("title\nfile,brand\nin/a 1.jpg,\n", "line 3.*no brand"),
        ("file,brand,brand\n", "two columns"),
        ("file,brand\nin/华.jpg,华为\n".encode("gbk"), "UTF-8"),
        ("file,brand\nin/a 1.jpg,samsnug\n", "Did you mean samsung"),
        ("file,brand\nin/a 1.jpg,#N/A\n", "not a brand's name"),
        ('file,brand\nin/a 1.jpg,"Apple, Samsung"\n', "several brands"),
        ("file,brand\nin/a 1.jpg,3\n", "not a brand's name"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)


def test_labels_are_matched_through_the_catalogue():
    expected = {
        "Others": "other", "Mi": "xiaomi", "Redmi Note 8": "xiaomi", "One Plus": "oneplus",
        "nubia": "zte", "Pixel": "google", "HTC": "htc", "Black Shark": "black shark",
        "blackshark": "black shark", "Mi 10": "xiaomi", "Pixel 7a": "google", "其他品牌": "other",
        "One+": "oneplus", "mi9": "xiaomi", "Infinix Hot 10": "infinix", "Galaxy S21+": "samsung",
        "Lava": "lava", "HP": "hp", "酷派": "酷派",
    }  # fmt: skip
    assert brand_keys(expected, CATALOGUE, "here") == expected


@pytest.mark.parametrize(
    ("label", "meant"),
    [
        ("Huwai", "huawei"),
        ("Readmi Note 8", "xiaomi"),
        ("GL", "lg"),
        ("华伟", "asus or huawei"),
        ("Infinx", "infinix"),
        ("othre", "other"),
    ],
)
def test_a_mistyped_brand_gets_a_suggestion(label, meant):
    with pytest.raises(DataError, match=rf"Did you mean {meant}\?"):
        brand_keys([label], CATALOGUE, "here")


def test_a_name_is_found_however_its_accents_are_composed(read, tmp_path):
    (tmp_path / "in" / "caf\u00e9.jpg").touch()
    [(path, _)] = read("file,brand\nin/cafe\u0301.jpg,apple")
    assert (tmp_path / path).exists()


def test_a_slip_in_a_new_brand_s_name_is_caught_too():
    with pytest.raises(DataError, match=r"'zorblx'.*zorblax"):
        brand_keys(["zorblx", "zorblax", "zorblax"], CATALOGUE, "here")


def test_a_brand_s_folder_may_be_a_link(tmp_path):
    for folder in ("elsewhere", "data/nokia"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.jpg").touch()
    (tmp_path / "data" / "oppo").symlink_to(tmp_path / "elsewhere")
    assert [each.brand for each in read_labels(tmp_path / "data", CATALOGUE)] == ["nokia", "oppo"]


def test_the_top_folder_names_the_brand(tmp_path):
    (tmp_path / "HUAWEI" / "p30").mkdir(parents=True)
    (tmp_path / "HUAWEI" / "p30" / "a.JPG").touch()
    assert [each.brand for each in read_labels(tmp_path, CATALOGUE)] == ["huawei"]
    (tmp_path / "HUAWEI").rename(tmp_path / "train")
    with pytest.raises(DataError, match="not a brand's folder"):
        read_labels(tmp_path, CATALOGUE)
