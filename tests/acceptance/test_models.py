"""Trained models and the registry, on a real fleet."""

import json
import shutil
import threading
from itertools import cycle
from pathlib import Path

from phonebrand import Model
from phonebrand.bundle import Step
from phonebrand.presets import default_bundle
from phonebrand.samples import draw_phone
from tests.support.pictures import LOOKS, encoded, write_labelled
from tests.support.processes import COMMAND, eventually, json_lines, run, run_here, started, up


def test_five_workers_agree_with_one_process_though_each_is_killed(paper_model, tmp_path):
    photos = write_labelled(tmp_path / "photos", [3])
    alone = json_lines(run_here("recognize", photos, "--model", paper_model, "--json"))
    assert [line["verdict"]["brand"] for line in alone] == list(LOOKS)

    copy = shutil.copytree(paper_model, tmp_path / "model")
    with up(tmp_path / "data", "--model", copy) as running:
        shutil.rmtree(copy)  # workers get it from the store
        for stage, line in zip(Model.load(paper_model).bundle.stages, cycle(alone)):
            job = running.client.submit(Path(line["file"]), lane="bulk")
            running.part(f"worker {stage}").kill()
            verdict = running.client.wait(job, timeout=120).verdict
            assert verdict.model_dump(mode="json") == line["verdict"]


def test_a_brand_is_added_promoted_recognised_and_rolled_back(samples, tmp_path):
    photo = encoded(draw_phone("Zorblax"))
    added = run("brands", "add", "Zorblax", "--out", tmp_path / "model").stdout.strip()

    with up(tmp_path / "data") as running:

        def models(*arguments):
            return run("models", *arguments, "--data-dir", tmp_path / "data")

        def recognised():
            verdict = running.client.wait(running.client.submit(photo), timeout=120).verdict
            return verdict.model, verdict.brand == "zorblax"

        def keep_submitting():
            while not done.wait(0.5):
                jobs.append(running.client.submit(samples[0]))
                running.client.wait(jobs[-1], timeout=120)

        built_in, parts = default_bundle().version, running.process.children(recursive=True)
        assert models("push", tmp_path / "model").stdout.strip() == added
        assert recognised() == (built_in, False)

        jobs, done = [], threading.Event()
        kiosk = threading.Thread(target=keep_submitting)
        kiosk.start()
        try:
            assert models("promote", added).returncode == 0
            assert recognised() == (added, True)
            listed = json.loads(models("list", "--json").stdout)
            states = {row["version"]: row["state"] for row in listed}
            assert states == {built_in: "", added: "serving"}
            assert added in models("compare", built_in).stdout
            assert models("rollback").returncode == 0
        finally:
            done.set()
            kiosk.join()
        assert recognised() == (built_in, False)
        assert "nothing to roll back" in models("rollback").stderr

        ends = [running.client.wait(job, timeout=120) for job in jobs]
        assert {job.model for job in ends} == {built_in, added}
        assert all(job.verdict.model == job.model for job in ends)
        assert running.process.children(recursive=True) == parts


def test_promote_refuses_what_is_damaged_or_cannot_be_served(fleet, paper_model):
    env, built_in = fleet.settings.environment(), default_bundle()
    damaged = Model.load(paper_model)
    foreign = built_in.having(route=[Step(stage="fuse", model="from_a_later_release")])
    for model in (damaged, Model(foreign), Model(built_in)):
        fleet.registry.push(model)
    fleet.store.put(f"model-files/{damaged.bundle.step('classify').learned}", b"rot")

    with started([COMMAND, "worker", "fuse"], env):
        eventually(lambda: fleet.roster.names("fuse"))
        for version, cause in (
            (damaged.bundle.version, "damaged"),
            (foreign.version, "cannot serve"),
            (built_in.version, "No worker is running for: embed"),
            ("default-00000000", "no model"),
        ):
            completed = run("models", "promote", version, env=env)
            assert (completed.returncode, cause in completed.stderr) == (1, True), completed.stderr
    assert fleet.registry.promoted() is None


def test_a_worker_s_model_is_promoted_once_and_a_restart_undoes_no_rollback(fleet, paper_model):
    def promoted_after_start():
        command = [COMMAND, "worker", "fuse", "--model", paper_model]
        with started(command, fleet.settings.environment()):
            eventually(lambda: fleet.roster.names("fuse"))
        return fleet.registry.promoted()

    version = Model.load(paper_model).bundle.version
    assert promoted_after_start() == version
    assert fleet.registry.restack((version,), ())
    assert not fleet.registry.restack((version,), ())
    assert promoted_after_start() is None


def test_a_model_that_does_not_load_is_left_promoted_by_neither_worker_nor_up(fleet, tmp_path):
    foreign = default_bundle().having(route=[Step(stage="fuse", model="from_a_later_release")])
    Model(foreign).save(tmp_path / "model")
    for command in (
        ["worker", "fuse"],
        ["up", "--workers", "single", "--port", 0, "--data-dir", tmp_path / "data"],
    ):
        completed = run(*command, "--model", tmp_path / "model", env=fleet.settings.environment())
        assert (completed.returncode, "cannot run" in completed.stderr) == (1, True)
        assert fleet.registry.promoted() is None
