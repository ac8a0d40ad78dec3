"""Pascal VOC, COCO and YOLO, as labelling programs write them and people lay them out."""

import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from phonebrand import DataError
from phonebrand.detector.labels import read_boxes
from tests.support.pictures import encoded, real_data

PHOTO = encoded(Image.new("RGB", (200, 100)))
BOX = [20, 10, 60, 50]
YOLO = "0 0.2 0.3 0.2 0.4\n"


def voc(box=BOX, size=(200, 100), name="bug", file="", more=""):
    edges = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    return (
        f"<annotation><filename>{file}</filename>"
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
        f"<object><name>{name}</name>{more}<bndbox>"
        + "".join(f"<{edge}>{value}</{edge}>" for edge, value in edges)
        + "</bndbox></object></annotation>"
    )


def coco(*files, name="bug", **entry):
    box = {"category_id": 7, "bbox": [20, 10, 40, 40]} | entry
    images = [
        {"id": number, "file_name": file, "width": 200, "height": 100}
        for number, file in enumerate(files or ["a.jpg"])
    ]
    annotations = [{"image_id": image["id"]} | box for image in images]
    return json.dumps(
        {"images": images, "categories": [{"id": 7, "name": name}], "annotations": annotations}
    )


def turned_photo():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(Image.new("RGB", (100, 200)), exif=exif)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def read(root):
    def read(files, photos=("a.jpg",), below="", **options):
        for name, content in (dict.fromkeys(photos, PHOTO) | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_boxes(root / below, **options)

    return read


def objects(scene):
    return list(zip(scene.labels, scene.boxes.round(6).tolist(), strict=True))


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc()},
        {"A.XML": "\ufeff" + voc(["20.0", " 10 ", "6e1", 50], ("200.0", "100.0"), "\r\n bug ")},
        {"renamed.xml": voc(file="C:\\用户\\a.JPG")},
        {"a.xml": voc(file="its old name.jpg"), "a.jpg": turned_photo()},
        {"a.xml": voc(), "annotations.xml": "<annotations/>", "project.xml": "<project/>"},
        {"labels.JSON": "\ufeff" + coco("D:\\old\\A.png", category_id="7", iscrowd=None)},
        {"instances_all.json": coco(), "person_keypoints_all.json": coco(name="person")},
        {"a.txt": "\ufeff" + YOLO.replace("\n", "\r\n\r\n"), "classes.txt": "bug\r\n\r\n"},
        {"a.jpg.txt": "0.0\t.2  0.3 2e-1 0.4", "obj.names": "bug"},
        {"labels/a.txt": YOLO, "labels/README.txt": "2 people did this", "labels.txt": "bug"},
        {"a.txt": YOLO, "config/data.yaml": "names:\n  0: bug", "ci.yml": "a: 1\n---\nb: 2"},
        {"a.txt": YOLO, "data.yaml": "names: [bug]", "a.json": '{"shapes": [], "imagePath": ""}'},
        {"a.xml": voc(), "._a.xml": b"\0\5", "__MACOSX/a.xml": "", "notes.json": "[1]"},
    ],
)
def test_one_box_however_it_is_written(read, files):
    labelled = read(files)
    [scene] = labelled.scenes
    assert (scene.size, objects(scene), labelled.repairs) == ((200, 100), [("bug", BOX)], {})


@pytest.mark.parametrize(
    ("photos", "files"),
    [
        (
            ["train/1.jpg", "valid/1.jpg", "Test/1.jpg"],
            {f"{split}/1.xml": voc() for split in ("train", "valid", "Test")},
        ),
        (
            ["images/train/1.jpg", "images/val/1.jpg", "images/test/1.jpg"],
            {f"labels/{split}/1.txt": YOLO for split in ("train", "val", "test")}
            | {"labels/train/classes.txt": "bug"},
        ),
        (
            ["train/images/1.jpg", "valid/images/1.jpg", "test/images/1.jpg"],
            {f"{split}/labels/1.txt": YOLO for split in ("train", "valid", "test")}
            | {"data.yaml": "train: C:\\Users\\li\\train\nnames: ['bug']"},
        ),
        (
            ["obj_Train_data/1.jpg", "obj_Validation_data/1.jpg", "obj_Test_data/1.jpg"],
            {f"obj_{split}_data/1.txt": YOLO for split in ("Train", "Validation", "Test")}
            | {"obj.names": "bug"},
        ),
        (
            ["obj/a/1.jpg", "obj/b/1.jpg", "obj/c/1.jpg"],
            {f"obj/{folder}/1.txt": YOLO for folder in "abc"}
            | {"train.txt": "data/obj/a/1.jpg", "valid.txt": "C:\\obj\\b\\1.jpg\r\n"}
            | {"test.txt": "./obj/c/1.jpg\n./obj/a/1.jpg", "obj.names": "bug"},
        ),
        (
            ["JPEGImages/1.jpg", "JPEGImages/2.jpg", "JPEGImages/3.jpg"],
            {f"Annotations/{number}.xml": voc() for number in "123"}
            | {f"ImageSets/Main/{s}.txt": n for s, n in {"train": "1", "val": "2"}.items()}
            | {"ImageSets/Main/test.txt": "3", "ImageSets/Main/trainval.txt": "1\n2"}
            | {"ImageSets/Segmentation/train.txt": "2", "SegmentationClass/1.png": PHOTO},
        ),
        (
            ["train2017/1.jpg", "val2017/1.jpg", "test2017/1.jpg"],
            {f"annotations/instances_{s}2017.json": coco("1.jpg") for s in ("train", "val", "test")}
            | {"annotations/captions_val2017.json": '{"images": [], "annotations": []}'},
        ),
        (
            ["images/1.jpg", "images/2.jpg", "images/3.jpg"],
            {"all.json": coco("1.jpg", "2.jpg", "3.jpg"), "bugs_train.json": coco("1.jpg")}
            | {"val.json": coco("2.jpg"), "test.json": coco("3.jpg")},
        ),
        (
            ["train/1.jpg", "valid/1.jpg", "test/1.jpg"],
            {f"{s}/_annotations.coco.json": coco("1.jpg") for s in ("train", "valid", "test")},
        ),
    ],
)
def test_the_usual_layouts_give_their_splits(read, root, photos, files):
    found = {scene.path: (scene.split, objects(scene)) for scene in read(files, photos).scenes}
    assert found == {
        root / photo: (split, [("bug", BOX)])
        for photo, split in zip(photos, ("train", "val", "test"), strict=True)
    }


def test_a_folder_that_only_mentions_a_split_is_none(read):
    assert read({"test_tubes/a.xml": voc()}, ["test_tubes/a.jpg"]).scenes[0].split is None


def test_one_split_s_folder_finds_the_classes_beside_it(read):
    files = {"data.yaml": "names: [no]", "train/labels/a.txt": YOLO}
    assert read(files, ["train/images/a.jpg"], below="train").scenes[0].labels == ("no",)


def test_photos_of_one_name_are_told_apart_by_their_folders(read, root):
    photos = ["1/2/a.jpg", "2/1/a.jpg"]
    assert [s.path for s in read({"x.json": coco(*photos)}, photos).scenes] == [
        root / photo for photo in photos
    ]


def test_anchors_need_no_photos_where_the_labels_give_sizes(read):
    labelled = read({"instances_val2017.json": coco("x/1.jpg", "y/1.jpg")}, [], needs_photos=False)
    assert [(scene.size, scene.split) for scene in labelled.scenes] == [((200, 100), "val")] * 2


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc(more="<difficult>1</difficult>")},
        {"a.json": coco(iscrowd=1)},
        {"a.json": coco(ignore=1)},
    ],
)
def test_difficult_objects_and_crowds_are_marked(read, files):
    assert read(files).scenes[0].ignored.tolist() == [True]


NAMED = {"classes.txt": "bug"}
ONE = [[("bug", BOX)]]


@pytest.mark.parametrize(
    ("files", "repair", "expected"),
    [
        ({"a.xml": voc(size=(0, 0))}, "missing sizes", ONE),
        ({"a.xml": voc([40, 20, 120, 100], (400, 200))}, "resized", ONE),
        ({"a.xml": voc([-5, 10, 201, 50])}, "past the edge", [[("bug", [0, 10, 200, 50])]]),
        ({"a.xml": voc([9, 9, 9, 9]), "b.xml": voc(), "b.jpg": PHOTO}, "without area", [[], *ONE]),
        ({"a.txt": "0 .1 .1 .3 .2 .2 .5"} | NAMED, "polygons", ONE),
        ({"a.txt": YOLO.replace(".", ",")} | NAMED, "decimal commas", ONE),
        ({"a.txt": YOLO}, "named by number", [[("0", BOX)]]),
        ({"a.txt": YOLO, "b.jpg": PHOTO} | NAMED, "taken as empty", [*ONE, []]),
        ({"a.xml": voc(), "b.jpg": PHOTO}, "left out", ONE),
        ({"a.xml": voc(), "a.txt": YOLO} | NAMED, "two formats", ONE),
        ({"a.xml": voc(), "copy/a.xml": voc()}, "twice alike", ONE),
        (
            {"a.xml": voc(name="Bug"), "x.json": coco("b", "c"), "b.jpg": PHOTO, "c.jpg": PHOTO},
            "letter case",
            ONE * 3,
        ),
    ],
)
def test_what_is_unambiguous_is_repaired_and_counted(read, files, repair, expected):
    labelled = read(files)
    [(name, count)] = labelled.repairs.items()
    assert repair in name and count == 1
    assert list(map(objects, labelled.scenes)) == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no Pascal VOC, COCO or YOLO labels"),
        ({"a.xml": voc([60, 10, 40, 40])}, "a.xml: the bug box at 60, 10, 40, 40 .* ends before"),
        ({"a.xml": voc([300, 10, 340, 50])}, "a.xml: .* lies outside"),
        ({"a.xml": voc([0.1, 0.1, 0.3, 0.5])}, "a.xml: .* in fractions"),
        ({"a.xml": voc(size=(100, 200))}, "a.xml: .* it was turned"),
        ({"a.xml": voc(size=(200, 200))}, "a.xml: .* it differs"),
        ({"a.xml": voc(size=("nan", 100))}, "a.xml: size/width is 'nan'"),
        ({"a.xml": voc(["1,234", 10, 60, 50])}, "a.xml: bndbox/xmin is '1,234'"),
        ({"a.xml": voc(name="")}, "a.xml: an object has no name"),
        ({"a.xml": voc()[:-5]}, "a.xml: it is not well-formed"),
        ({"a.xml": voc(name="甲虫").encode("gbk")}, "a.xml: .* UTF-8"),
        ({"a.xml": voc(), "a.jpg": "text"}, "a.xml: a.jpg cannot be used"),
        ({"a.xml": voc(), "a.png": PHOTO}, "a.xml: it could mean"),
        ({"a.xml": voc(), "b/a.xml": voc(name="ant")}, "a.xml: .* has other labels in"),
        ({"val/b.xml": voc(), "train/b.jpg": PHOTO}, "b.xml: its photo, b, is missing"),
        ({"a.xml": "<annotations/>"}, "a.xml: it is in CVAT's own format"),
        ({"a.json": '{"shapes": [], "imagePath": ""}'}, "a.json: it is in LabelMe's own format"),
        ({"a.json": coco()[:-1]}, "a.json: it is not JSON"),
        ({"a.json": '{"images": [], "annotations": []}'}, "a.json: categories: Field required"),
        ({"a.json": coco(bbox=[1, 2])}, "a.json: annotations.0.bbox"),
        ({"a.json": coco(bbox=[1, 2, 3, float("nan")])}, "a.json: .* not made of numbers"),
        ({"a.json": coco(category_id=0)}, "a.json: annotations.0 .* category_id"),
        ({"a.json": coco(name=" ")}, "a.json: categories.0.name"),
        ({"a.txt": "0 40 30 40 40"}, "a.txt: line 1 is in pixels"),
        ({"a.txt": YOLO + "0 .2 .3 .2 .4 .9"}, "a.txt: line 2 has 5 coordinates"),
        ({"a.txt": "bug .2 .3 .2 .4"}, "a.txt: line 1 is not numbers"),
        ({"a.txt": "0 .1 .1 nan .2 .2 .5"}, "a.txt: line 1 is not numbers"),
        ({"a.txt": "1 .2 .3 .2 .4"} | NAMED, "a.txt: line 1 has class 1"),
        ({"a.txt": YOLO, "labels/val/b.txt": YOLO}, "b.txt: its photo, b, is missing"),
        ({"a.txt": YOLO, "classes.txt": "甲虫".encode("gbk")}, "classes.txt: it is not UTF-8"),
        ({"a.txt": YOLO, "x.yaml": "names: [ant]"} | NAMED, "x.yaml name the classes differently"),
        ({"a.txt": YOLO, "x.yaml": "names: bug"}, "x.yaml: `names` is neither"),
        ({"a.txt": YOLO, "x.yaml": "kpt_shape: [2, 3]"}, "x.yaml: its labels hold keypoints"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_names_the_file_and_the_cause(read, files, message):
    with pytest.raises(DataError, match=message):
        read(files)


def test_several_faulty_files_are_named_together(read):
    with pytest.raises(DataError, match=r"(.*is missing.\n){10}And 2 more."):
        read({f"{number}.xml": voc() for number in range(12)})


def with_drawn_photos(file, root, size=(500, 281)):
    """A real label file, with blank photos of the sizes that it states."""
    root.mkdir(exist_ok=True)
    shutil.copy(file, root)
    sizes = {f"{file.stem}.png": size}
    if file.suffix == ".xml":
        stated = [ElementTree.parse(file).findtext(f"size/{s}") for s in ("width", "height")]
        sizes = {f"{file.stem}.png": [round(float(side)) or 1200 for side in stated]}
    elif file.suffix.lower() == ".json":
        images = json.loads(file.read_bytes())["images"]
        sizes = {image["file_name"]: (image["width"], image["height"]) for image in images}
    for name, size in sizes.items():
        Image.new("1", size).save(root / name, "PNG")
    return root


def test_real_voc_files(tmp_path):
    repairs, refused = {}, set()
    for file in real_data("annotation-files/voc").glob("*.xml"):
        try:
            labelled = read_boxes(with_drawn_photos(file, tmp_path / file.stem))
        except DataError as error:
            assert re.search(f"{file.name}: .* a width and a height", str(error))
            refused.add(file.stem)
            continue
        dropped = labelled.repairs.get("boxes without area, dropped", 0)
        assert len(labelled.scenes[0].boxes) == file.read_bytes().count(b"<object>") - dropped
        if labelled.repairs:
            [repairs[file.stem]] = (repair.partition(",")[0] for repair in labelled.repairs)
    assert refused == {"xywh_in_xmax_ymax", "negative_coordinate"}
    assert repairs == {
        "labelimg_width0": "missing sizes",
        "xml_declaration": "missing sizes",
        "labelimg_zero_area_box": "boxes without area",
        "roboflow_box_past_edge": "boxes past the edge",
    }


def test_real_coco_files(tmp_path):
    counts = {}
    for file in real_data("annotation-files/coco").iterdir():
        scenes = read_boxes(with_drawn_photos(file, tmp_path / file.stem)).scenes
        counts[file.stem] = (len(scenes), sum(len(scene.boxes) for scene in scenes))
    assert sorted(counts.values()) == [(10, 12), (29, 376), (100, 273), (100, 273)]


def test_real_yolo_files_agree_with_their_voc_twins(tmp_path):
    files = real_data("annotation-files")
    twins = {"termites_259": "labelimg_chinese_path_termites", "cvat_2007_000032": "cvat_voc_float"}
    for rows, xml in twins.items():
        [twin] = read_boxes(with_drawn_photos(files / f"voc/{xml}.xml", tmp_path / xml)).scenes
        root = with_drawn_photos(files / f"yolo/{rows}.txt", tmp_path / rows, twin.size)
        shutil.copy(files / "yolo/cvat_obj.names", root)
        [scene] = read_boxes(root).scenes
        assert np.allclose(scene.boxes, twin.boxes, atol=1.01)
    assert scene.labels == twin.labels


def test_real_roboflow_files(root):
    files = real_data("annotation-files/yolo")
    for name in ("roboflow_dense.txt", "roboflow_polygon.txt"):
        with_drawn_photos(files / name, root)
    shutil.copy(files / "roboflow_windows_data.yaml", root)
    dense, polygon = read_boxes(root).scenes
    assert len(dense.boxes) == len((files / "roboflow_dense.txt").read_text().splitlines())
    assert set(polygon.labels) == {"blister beetle"}


def test_cvat_s_own_format_is_refused_by_name():
    with pytest.raises(DataError, match="CVAT's own format"):
        read_boxes(real_data("annotation-files/cvat"))
