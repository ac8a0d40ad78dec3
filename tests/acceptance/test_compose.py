"""The compose files, and their services run as plain processes under a real Prometheus."""

import json
import math
import re
import sys

import httpx
import pytest
import yaml

from phonebrand.bundle import STAGES
from phonebrand.presets import default_bundle
from phonebrand.samples import draw_phone
from phonebrand_shared.client import Client
from tests.support import compose, toy
from tests.support.processes import eventually

DEPLOY = compose.ROOT / "deploy"
QUERIES = [
    target["expr"]
    for file in sorted(DEPLOY.glob("grafana/dashboards/*.json"))
    for panel in json.loads(file.read_text())["panels"]
    for target in panel["targets"]
]
GRAFANA_S_VALUES = {"$__rate_interval": "5m", "$__range": "1h", "$lane": "live"}


@pytest.fixture(scope="module")
def stack(tmp_path_factory, recognizer):  # it waits for the weights more cheaply
    if sys.platform != "linux":
        pytest.skip("only Linux has a whole network of loopback addresses")
    services = compose.services()
    del services["grafana"]  # no package of it is at hand
    with compose.Stack(tmp_path_factory.mktemp("compose"), services).up() as stack:
        # A rate needs a sample from before the first photo.
        parts = set(services) - {"redis", "store", "prometheus"}
        eventually(lambda: len(query(stack, "up == 1")) == len(parts))
        yield stack


@pytest.fixture(scope="module")
def jobs(stack, samples):
    key = stack.exec("gateway", "phonebrand", "keys", "create", "mall-7").stdout
    unlettered = stack.folder / "unlettered.png"
    draw_phone("").save(unlettered)
    photos = [samples[0], unlettered, toy.photo(), samples[0].read_bytes()[:5000]]
    with Client(stack.url("gateway"), key) as client:
        return [client.wait(client.submit(photo, reference="356938035643809")) for photo in photos]


def query(stack, expression):
    for variable, value in GRAFANA_S_VALUES.items():
        expression = expression.replace(variable, value)
    answer = httpx.get(f"{stack.url('prometheus')}/api/v1/query", params={"query": expression})
    found = answer.raise_for_status().json()["data"]["result"]
    return [series["metric"] for series in found if math.isfinite(float(series["value"][1]))]


@pytest.mark.parametrize("missing", compose.PASSWORDS)
def test_no_password_has_a_default(missing):
    completed = compose.config(variables=compose.PASSWORDS | {missing: ""})
    assert completed.returncode != 0
    assert missing in completed.stderr


def test_every_service_is_checked_confined_and_on_loopback():
    services = compose.services(profile="locate")
    assert {*STAGES, "gateway", "sweeper"} <= set(services)
    assert "locate" not in compose.services()
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["read_only"]
        assert "build" in service or service["user"] not in ("0", "root")
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}


def test_only_the_stages_that_run_networks_get_cuda_and_the_paper_s_packages(tmp_path):
    variables = compose.PASSWORDS | {"PAPER_MODEL": str(tmp_path)}
    services = compose.services("paper", "gpu", variables=variables)
    builds = {
        name: args for name, s in services.items() if (args := s.get("build", {}).get("args"))
    }
    both = {"PRESET": "paper", "DEVICE": "cuda"}
    assert builds == {"detect": both, "read": both, "embed": both | {"FRAMEWORK": "tensorflow"}}
    for name in builds:
        assert services[name]["deploy"]["resources"]["reservations"]["devices"]
        assert services[name]["command"][1:3] == ["worker", name]
        assert {volume["target"] for volume in services[name]["volumes"]} == {"/weights", "/model"}


def test_the_services_recognise_a_photo(jobs):
    assert jobs[0].final_brand == "samsung"
    decisions = [job.verdict and job.verdict.decision for job in jobs]
    assert decisions == ["accept", "review", "retake", None]


def test_every_dashboard_query_returns_data(stack, jobs):
    eventually(lambda: query(stack, f"sum(phonebrand_jobs_total) == {len(jobs)}"))
    eventually(lambda: not query(stack, "sum by (stage) (phonebrand_stage_seconds_count) == 0"))
    assert len(QUERIES) > 25
    assert [expression for expression in QUERIES if not query(stack, expression)] == []


def test_every_series_that_an_alert_selects_exists(stack):
    groups = yaml.safe_load((DEPLOY / "prometheus" / "alerts.yml").read_text())["groups"]
    expressions = " ".join(rule["expr"] for group in groups for rule in group["rules"])
    selectors = set(re.findall(r"phonebrand_\w+(?:\{.*?\})?", expressions))
    assert len(selectors) > 8
    assert [selector for selector in selectors if not query(stack, selector)] == []


def test_labels_are_bounded(stack, jobs):
    series = query(stack, '{__name__=~"phonebrand_.+"}')
    assert {label for labels in series for label in labels} == {
        *("__name__", "job", "instance", "le"),  # Prometheus's own
        *("lane", "outcome", "decision", "brand", "stage", "queue", "cause", "version"),
    }
    assert {labels.get("brand", "none") for labels in series} <= {
        *default_bundle().catalogue, "other", "none",
    }  # fmt: skip


def test_logs_are_json_and_follow_a_job_without_its_private_fields(stack, jobs):
    def log():
        return "".join(
            stack.log_file(name).read_text() for name in ("gateway", *default_bundle().stages)
        )

    eventually(lambda: all(job.id in log() for job in jobs))
    lines = list(map(json.loads, log().splitlines()))
    by_job = {job_id: line for line in lines for job_id in line.get("job_ids", ())}
    assert by_job[jobs[0].id].items() >= {"part": "worker fuse", "brand": "samsung"}.items()
    assert by_job[jobs[3].id]["error"] == "truncated_image"
    for private in (jobs[0].reference, jobs[0].file, *compose.PASSWORDS.values()):
        assert private not in log()
