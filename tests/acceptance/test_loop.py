"""From an upload in the console to a promoted model, on one `phonebrand up` with real models."""

import re

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from phonebrand.brands import load_catalogue
from phonebrand.samples import draw_phone
from phonebrand_shared.review import audit
from tests.support.console import choose_files, expect_question, signed_in, visit
from tests.support.pictures import encoded, phone_of, write_labelled
from tests.support.processes import run, up
from tests.support.toy import job, verdict  # not as `toy`, which marks a module without models

AUDIT_SHARE = 0.3


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    brands = tmp_path_factory.mktemp("catalogue") / "brands.toml"
    line = load_catalogue()["meizu"].lines[0]  # a new one would take ten seconds to embed
    brands.write_text(f"[zorblax]\n[quuxtel]\nlines = ['{line}']")
    env = {"PHONEBRAND_AUDIT_SHARE": str(AUDIT_SHARE), "PHONEBRAND_BRANDS_FILE": str(brands)}
    with up(tmp_path_factory.mktemp("fleet"), "--workers", "single", env=env) as running:
        yield running


def zorblax(number, is_audited):
    """A JPEG's comment changes its checksum, and so its luck in the draw."""
    phone = phone_of("zorblax", number)
    files = (encoded(phone, comment=str(attempt)) for attempt in range(100))
    return next(
        file
        for file in files
        if audit.is_drawn(job(file).ended_with(verdict()), AUDIT_SHARE) == is_audited
    )


def test_reviewed_uploads_teach_a_model_that_is_audited_and_promoted(running, browser, tmp_path):
    def command(*arguments):
        env = {"PHONEBRAND_FEATURES_DIR": str(tmp_path / "features")}
        completed = run(*arguments, "--data-dir", running.data_dir, env=env)
        assert completed.returncode == 0, completed.stdout + completed.stderr
        return completed.stdout

    photos = {f"{number}.jpg": zorblax(number, is_audited=number == 5) for number in (0, 1, 3, 5)}
    original = write_labelled(tmp_path / "original", [1, 3], ["oppo"])
    (original / "oppo" / "strayed-from-the-audit.jpg").write_bytes(photos["5.jpg"])

    with signed_in(browser, running.url, running.key) as page:
        visit(page, "Try it")
        choose_files(page, "Choose photos", photos)
        expect(page.locator(".tried .badge")).to_have_text(["review"] * 4)
        assert "zorblax" not in page.locator(".brand").all_inner_texts()

        visit(page, "Review")
        for left in (4, 3, 2, 1):
            expect(page.get_by_text(f"{left} live")).to_be_visible()
            expect_question(page, ".jpg")
            page.keyboard.press(page.locator(".brands :text('zorblax') kbd").inner_text())
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()

        report = command("retrain", original)
        version = re.match(r"(\S+) is in the registry, trained on 5 photos", report)[1]
        assert re.search(r"right +1 \(100.0%\) +0 \(0.0%\)", report)
        command("models", "promote", version)

        visit(page, "Try it")
        choose_files(page, "Choose photos", {"new.jpg": zorblax(6, is_audited=False)})
        expect(page.locator(".brand")).to_have_text("zorblax")
        visit(page, "Overview")
        expect(page.locator("main")).to_contain_text(version)
    assert "quuxtel" in running.http.get("/v1/brands").json()["brands"]


def test_a_preview_has_no_serial_number_and_no_metadata(running, recognizer):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "KioskCam"
    photo = encoded(draw_phone("NOKIA", small_print="IMEI 356938035643809"), exif=exif)
    submitted = running.client.wait(running.client.submit(photo))
    preview = running.http.get(f"/v1/jobs/{submitted.id}/preview").content

    assert any("***" in line.text for line in submitted.verdict.text)
    lines = [line.text for line in recognizer.recognize(preview, thorough=True).text]
    assert ("NOKIA" in lines, any("*" in line or "IMEI" in line for line in lines)) == (True, False)
    assert (b"KioskCam" in photo, b"KioskCam" in preview) == (True, False)
