"""Each page of the console in Chromium, and the commands around it, on a cluster of toy models."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial

import pytest
from playwright.sync_api import expect

from phonebrand import Model
from phonebrand.files import PHOTO_SUFFIXES, search_folder
from phonebrand_shared.holds import Hold
from phonebrand_shared.keys import Keys
from phonebrand_shared.review import audit, labels
from tests.support import painted, toy
from tests.support.cluster import Cluster
from tests.support.console import choose_files, expect_question, signed_in, visit
from tests.support.painted import MARKUP
from tests.support.processes import eventually, problem, run

AUDIT_SHARE = 0.001
KIOSK = "<u>mall<img src=x>"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, preset=painted, audit_share=AUDIT_SHARE, silent_after_hours=1e-6) as up:
        yield up


@pytest.fixture
def console(cluster, browser):
    def console(role="admin", name=None):
        key = Keys(cluster.fleet.store).create(name or role, role)
        return signed_in(browser, cluster.urls[0], key)

    yield console
    for _, job_id, _ in cluster.fleet.reviews.entered():
        cluster.fleet.reviews.leave(job_id)


def submit(cluster, brand="nokia", decision="accept", **fields):
    return cluster.client.wait(cluster.client.submit(painted.photo(brand, decision), **fields))


def audited_reference():
    def is_drawn(reference):
        job = toy.job(b"any", kiosk="admin", reference=reference)
        return audit.is_drawn(job.ended_with(toy.verdict()), AUDIT_SHARE)

    return next(filter(is_drawn, map(str, range(100_000))))


def expect_as_text(page, *texts):
    """And within a phone's width."""
    for text in texts:
        expect(page.locator("main")).to_contain_text(text)
    assert page.locator("b, u, img[src=x]").count() == 0
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1280, "height": 720})


def test_a_key_opens_the_pages_of_its_role_until_it_signs_out(console):
    with console("reviewer") as page:
        expect(page.locator("nav a")).to_have_text(["Overview", "Jobs", "Batches", "Review"])
        page.reload()
        page.get_by_role("button", name="Sign out").click()
        page.reload()
        page.get_by_label("API key").fill("pb_wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_text("unknown or revoked")).to_be_visible()
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


def test_markup_in_names_and_readings_shows_as_text_on_every_page(console, cluster):
    with console("kiosk", KIOSK) as page:
        choose_files(page, "Choose photos", {MARKUP: painted.photo("sony", "review"), "<b>": b"x"})
        expect(page.locator(".photo polygon")).to_have_attribute(
            "points", "10,50 50,50 50,60 10,60"
        )
        expect(page.locator(".photo svg")).to_have_attribute("viewBox", "0 0 60 80")
        expect(page.locator(".reading")).to_have_text(MARKUP)
        expect_as_text(page, "sony", "70%", "not a picture")

    cluster.fleet.store.put(f"{KIOSK}/a.png", painted.photo())
    cluster.fleet.holds.place(hold := Hold(kiosk=KIOSK))
    with console() as page:
        expect_as_text(page, f"photos from {KIOSK} go to review", "Silent kiosks")
        page.get_by_role("link", name=KIOSK).click()
        expect_as_text(page, MARKUP, KIOSK)
        page.get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect_as_text(page, KIOSK)
        visit(page, "Review")
        expect_as_text(page, f"{MARKUP} · {KIOSK}")
        visit(page, "Batches")
        page.get_by_label("Photos in the store").fill(f"s3://phonebrand/{KIOSK}/")
        page.keyboard.press("Enter")
        expect_as_text(page, f"phonebrand/{KIOSK}/")
    cluster.fleet.holds.release(hold.name)


def test_two_reviewers_answer_a_photo_each_by_one_key_and_undo(console, cluster):
    client = cluster.client
    first, second = (submit(cluster, "nokia", "review", file=name) for name in ("1st", "2nd"))
    with (
        ThreadPoolExecutor() as kiosk,
        console("reviewer", "desk-1") as one,
        console("reviewer", "desk-2") as other,
    ):
        waiting = kiosk.submit(client.get, first.id, wait=20, until="reviewed")
        for page, file in ((one, "1st"), (other, "2nd")):
            visit(page, "Review")
            expect_question(page, file)
        one.keyboard.press("x")
        assert waiting.result().final_brand == "xiaomi"
        expect(one.get_by_text("Nothing is waiting")).to_be_visible()

        one.keyboard.press("Backspace")
        expect_question(one, "1st")
        assert client.get(first.id).final_brand is None
        one.keyboard.press("Enter")
        other.keyboard.press("ArrowRight")
        expect_question(one, "2nd")
        one.keyboard.press("0")
        answers = [client.wait(job, 60, "reviewed").label for job in (first, second)]
    assert [(each.brand, each.reviewer) for each in answers] == [
        ("nokia", "desk-1"),
        (None, "desk-1"),
    ]


def test_enter_still_answers_after_a_click_on_skip(console, cluster):
    _, second = (submit(cluster, "sony", "review", file=name) for name in ("skipped", "next"))
    with console("reviewer") as page:
        visit(page, "Review")
        expect_question(page, "skipped")
        page.get_by_role("button", name="Skip").click()
        expect_question(page, "next")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert cluster.client.get(second.id).final_brand == "sony"


def test_a_reviewer_who_walks_away_hands_the_photo_back(console, cluster):
    answered, job = (submit(cluster, decision="review", file=name) for name in ("done", "left"))
    with console("reviewer") as page, cluster.http_as("reviewer") as colleague:
        visit(page, "Review")
        expect_question(page, "done")
        page.keyboard.press("Enter")
        expect_question(page, "left")
        assert colleague.put("/v1/review/seats/a").json()["job"] is None
        with page.expect_response(lambda response: response.request.method == "DELETE"):
            page.clock.set_fixed_time(datetime.now() + timedelta(minutes=2))
        expect(page.get_by_text("Paused")).to_be_visible()
        assert colleague.put("/v1/review/seats/a").json()["job"]["id"] == job.id
        page.keyboard.press("Backspace")  # only to go on
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert cluster.client.get(answered.id).final_brand == "nokia"


def test_a_job_is_found_shown_and_corrected_and_a_failure_retried(console, cluster):
    job = submit(cluster, "oppo", reference="T-7", file="wanted.png")
    failed = cluster.client.wait(cluster.client.submit(toy.photo(toy.RAISES)))
    with console() as page:
        visit(page, "Jobs")
        page.get_by_label("Job id or reference").fill("T-7")
        page.keyboard.press("Enter")
        expect(page.locator("tbody tr")).to_have_count(1)
        page.get_by_role("link", name="wanted.png").click()
        expect(page.get_by_alt_text("The photo")).to_be_visible()
        expect(page.locator("tbody td:first-child")).to_have_text(["embed", "fuse"])
        page.get_by_label("Your answer").select_option("sony")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("sony, by admin")).to_be_visible()
        with page.expect_download() as saved:
            page.get_by_role("button", name="Download the original").click()
        assert saved.value.path().read_bytes() == cluster.fleet.archive.photo(job)

        visit(page, "Jobs")
        page.get_by_label("Status").select_option("failed")
        expect(page.locator("tbody tr")).to_have_count(1)
        page.get_by_role("button", name="Retry").click()
        expect(page.locator(".facts")).to_contain_text([f"Retry of{failed.id}"])


def test_a_batch_is_uploaded_downloaded_and_sent_to_review_and_another_cancelled(console, cluster):
    photos = {"a.png": painted.photo(), "b.png": painted.photo("oppo", "review"), "c.txt": b""}
    cluster.fleet.store.put("slow/a.png", toy.photo())
    with console() as page:
        visit(page, "Batches")
        choose_files(page, "Upload photos", photos)
        card = page.locator("article", has_text="Uploaded photos")
        card.get_by_role("button", name="Send the unsure to review").click()
        expect(page.get_by_text("Waiting for a reviewer: 1")).to_be_visible()
        expect(card).to_contain_text("1 accept1 review")
        with page.expect_download() as saved:
            card.get_by_role("button", name="CSV").click()
        rows = saved.value.path().read_text().splitlines()
        assert [row.split(",")[0] for row in rows[1:3]] == ['"a.png"', '"b.png"']

        with cluster.frozen("worker"):
            page.get_by_label("Photos in the store").fill("slow/")
            page.keyboard.press("Enter")
            page.once("dialog", lambda question: question.accept())
            slow = page.locator("article", has_text="slow/")
            for button, status in (("Pause", "paused"), ("Cancel", "cancelled")):
                slow.get_by_role("button", name=button).click()
                expect(slow.locator(".badge")).to_have_text(status)


def test_an_uploaded_folder_gives_the_photos_that_the_command_would_find(console, tmp_path):
    photos = [f"周一 100%/a+b{suffix.upper()}" for suffix in PHOTO_SUFFIXES]
    for name in (*photos, ".DS_Store", "._a.jpg", "notes.txt", "Thumbs.db", "@eaDir/a.jpg"):
        (file := tmp_path / "day" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(painted.photo())
    with console() as page:
        visit(page, "Batches")
        with page.expect_file_chooser() as dialogue:
            page.get_by_role("button", name="Upload a folder").click()
        dialogue.value.set_files(tmp_path / "day")
        card = page.locator("article", has_text=f"{len(photos)} accept")
        with page.expect_download() as saved:
            card.get_by_role("button", name="JSON Lines").click()
        names = {json.loads(line)["file"] for line in saved.value.path().read_text().splitlines()}
    assert names == {str(path.relative_to(tmp_path)) for path in search_folder(tmp_path / "day")}


def test_the_overview_s_figures_are_shown_and_come_back_after_a_wipe(console, cluster):
    admin, smudged = cluster.http_as("admin"), cluster.http_as("kiosk", "smudged")
    for _ in range(10):
        smudged.post("/v1/jobs", content=painted.photo("sony", "retake"))
    for brand in ("sony", "sony", "sony", "oppo"):
        job = submit(cluster, "sony", reference=audited_reference())
        labels.answer(cluster.fleet, job, brand, "desk-1")
    with console("read-only") as page:
        expect(page.locator(".figures")).to_contain_text("75%30% to 95.4%, from 4 audited")
        expect(page.locator("tr", has_text="10 of 10")).to_contain_text("smudged")
        expect(page.locator("tr", has_text="embed")).to_have_text("embed100–")  # noqa: RUF001
        expect(page.locator("main")).to_contain_text(painted.BUNDLE.version)

    def figures():
        overview = admin.get("/v1/overview").json()
        names = ("outcomes", "brands", "latency", "precision", "retaking_kiosks")
        return {name: overview[name] for name in names}

    before = figures()
    assert (before["outcomes"]["retake"], before["latency"]["median"] > 0) == (10, True)
    cluster.fleet.redis.flushall()
    eventually(lambda: figures() == before)
    eventually(cluster.fleet.previews.can_be_drawn)  # the worker has reported again


def test_only_reviewers_answer_and_only_admins_see_originals(console, cluster):
    job = submit(cluster, decision="review")
    path = f"/v1/jobs/{job.id}"
    reviewer, kiosk = cluster.http_as("reviewer"), cluster.http_as("kiosk")
    label = partial(reviewer.put, f"{path}/label")
    assert problem(kiosk.put(f"{path}/label", json={"brand": "sony"})) == (403, "forbidden")
    assert problem(kiosk.put("/v1/review/seats/a")) == (403, "forbidden")
    assert problem(kiosk.get(f"{path}/preview")) == (404, "job_not_found")
    assert problem(reviewer.get(f"{path}/original")) == (403, "forbidden")
    for unknown in ("zorblax", "samsnug", "", " "):
        assert problem(label(json={"brand": unknown})) == (422, "unknown_brand")
    assert problem(label(json={})) == (400, "invalid_request")
    assert label(json={"brand": "华为"}).json()["final_brand"] == "huawei"

    cluster.fleet.archive.delete_photo(job)
    assert problem(reviewer.get(f"{path}/preview")) == (409, "photo_missing")


def test_a_worse_model_is_refused_then_forced_held_and_its_verdicts_rerun(cluster, tmp_path):
    def command(*arguments):
        return run(*arguments, env=cluster.env)

    biased = painted.BIASED.version
    cluster.fleet.registry.push(Model(painted.BIASED))
    cluster.client.label(submit(cluster, reference=audited_reference()).id, "nokia")
    refused = command("models", "promote", biased)
    assert (refused.returncode, "more wrong accepts" in refused.stderr) == (1, True)
    assert ["as", "oppo", "1", "0"] in map(str.split, refused.stdout.splitlines())
    assert cluster.fleet.registry.promoted() == painted.BUNDLE.version

    assert command("models", "promote", biased, "--force").returncode == 0
    overpaid, _ = submit(cluster), submit(cluster, "sony")
    assert command("incident", "hold", "--brand", "OPPO").returncode == 0
    assert (overpaid.final_brand, submit(cluster, "oppo").hold) == ("oppo", "brand oppo")
    assert command("incident", "release", "--brand", "oppo").returncode == 0
    assert submit(cluster, "oppo").final_brand == "oppo"

    cluster.fleet.registry.promote(painted.BUNDLE.version)
    rerun = command("incident", "rerun", biased, "--since", "2020-01-01")
    [change] = map(json.loads, rerun.stdout.splitlines())
    assert (change["id"], change["new_brand"]) == (overpaid.id, "nokia")
    assert "1 changed, 3 unchanged, 0 failed" in rerun.stderr

    assert command("review", "export", tmp_path / "audit", "--audit").returncode == 0
    assert len(list((tmp_path / "audit" / "nokia").iterdir())) == 1
