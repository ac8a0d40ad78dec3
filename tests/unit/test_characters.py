import numpy as np
import pytest

from phonebrand import DataError
from phonebrand.boxes import rectangle, sides
from phonebrand.detect.characters import find_words
from phonebrand.training.craft.icdar import Word, read_label_file
from phonebrand.training.craft.targets import characters_of, targets_of, word_confidence

EDGES = [(20, 60), (60, 72), (72, 108)]  # as in "MiW"
LETTERS = np.array([rectangle(left, 40, right, 76) for left, right in EDGES])
WORD = rectangle(20, 40, 108, 76)
BLANK = np.zeros((128, 128, 3), np.uint8)


def true_maps():
    return targets_of(BLANK, [Word(WORD, 3, LETTERS)], None).maps


def test_characters_keep_their_own_widths_and_come_in_reading_order():
    [word] = find_words(*true_maps().transpose(2, 0, 1))
    assert np.allclose(2 * word.characters.mean(axis=1), LETTERS.mean(axis=1), atol=3)
    wide, narrow, _ = (sides(box)[0] for box in word.characters)
    assert wide > 2 * narrow


def test_a_word_on_its_side_is_read_from_the_top():
    [word] = find_words(*true_maps().transpose(2, 1, 0))
    assert np.allclose(2 * word.characters.mean(axis=1)[:, 1], [40, 66, 90], atol=3)
    assert sides(word.box)[0] > sides(word.box)[1]


def test_characters_without_affinity_are_separate_words():
    region = np.zeros((40, 80), np.float32)
    assert find_words(region, region) == []
    region[10:20, 10:20] = region[10:20, 50:60] = 1
    assert len(find_words(region, np.zeros_like(region))) == 2


@pytest.mark.parametrize(("found", "confidence"), [(5, 1), (4, 0.8), (7, 0.6), (0, 0), (12, 0)])
def test_a_word_s_confidence(found, confidence):
    assert word_confidence(5, found) == pytest.approx(confidence)


def test_a_word_that_the_model_cannot_split_is_cut_evenly_at_half_weight():
    def sees_nothing(pixels):
        return np.zeros((pixels.shape[0] // 2, pixels.shape[1] // 2), np.float32)

    boxes, confidence = characters_of(BLANK, Word(WORD, 4), sees_nothing)
    assert confidence == 0.5
    assert np.allclose(boxes[:, 0, 0], [20, 42, 64, 86], atol=0.1)
    illegible = Word(rectangle(0, 100, 40, 120), 0)
    weights = targets_of(BLANK, [Word(WORD, 4), illegible], sees_nothing).weights
    assert (weights[29, 30], weights[55, 10], weights[5, 5]) == (0.5, 0, 1)


@pytest.mark.parametrize(
    ("line", "length"),
    [
        ("20,40,108,40,108,76,20,76,vivo", 4),
        ("\ufeff20, 40, 108.0, 40, 108, 76, 20, 76, 1,200 m\r\n\r\n", 6),
        ("20,40,108,40,108,76,20,76,Chinese,华为", 2),
        ("20,40,108,40,108,76,20,76,###", 0),
        ('20 40 108 76 "OPPO"', 4),
    ],
)
def test_icdar_lines(line, length, tmp_path):
    (tmp_path / "gt.txt").write_bytes(line.encode())
    [word] = read_label_file(tmp_path / "gt.txt")
    assert (word.box.tolist(), word.length) == (WORD.tolist(), length)


def test_a_bad_icdar_line_is_named(tmp_path):
    (tmp_path / "gt.txt").write_text("\n1,2,3,vivo")
    with pytest.raises(DataError, match=r"gt\.txt, line 2"):
        read_label_file(tmp_path / "gt.txt")
