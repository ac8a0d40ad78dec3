import os
import re
import subprocess

import pytest
import yaml

from phonebrand.bundle import STAGES
from phonebrand_cli.local.programs import find_program
from phonebrand_shared.job import LANES
from phonebrand_shared.queues import list_key
from phonebrand_shared.settings import Settings
from tests.support import compose

BASE = compose.ROOT / "deploy" / "kubernetes"
EVERY_STAGE = set(STAGES)


def built(folder):
    """Each kind's objects, by name."""
    command = [find_program("kubectl", "kubernetes-client"), "kustomize", folder]
    kinds = {}
    for found in yaml.safe_load_all(subprocess.check_output(command)):
        kinds.setdefault(found["kind"], {})[found["metadata"]["name"]] = found
    return kinds


@pytest.fixture(scope="module")
def manifests(tmp_path_factory):
    """The manual's overlay, which has every component."""
    folder = tmp_path_factory.mktemp("overlay")
    [overlay] = re.findall(
        r"```yaml\n(.*?)```", (compose.ROOT / "docs/cluster.md").read_text(), re.S
    )
    moved = overlay.replace("../deploy/kubernetes", os.path.relpath(BASE, folder))
    (folder / "kustomization.yaml").write_text(moved)
    return built(folder)


def pods(manifests):
    return {
        name.removeprefix("phonebrand-"): deployment["spec"]["template"]["spec"]
        for name, deployment in manifests["Deployment"].items()
    }


def test_the_base_has_every_part_but_the_optional_stage_and_no_secret():
    manifests = built(BASE)
    assert set(pods(manifests)) == EVERY_STAGE - {"locate"} | {"gateway", "sweeper"}
    assert "Secret" not in manifests


def test_each_part_runs_the_command_that_compose_does(manifests):
    services = compose.services(profile="locate")
    for name, pod in pods(manifests).items():
        [container] = pod["containers"]
        assert container["command"] + container["args"] == services[name]["command"]
        ports = {port["name"] for port in container["ports"]}
        for probe in ("livenessProbe", "readinessProbe"):
            assert container[probe]["httpGet"]["port"] in ports
        assert pod["securityContext"]["runAsNonRoot"]


@pytest.mark.parametrize("stage", sorted(EVERY_STAGE))
def test_a_stage_scales_on_its_own_queues_and_may_finish_its_step(manifests, stage):
    scaled = manifests["ScaledObject"][f"phonebrand-{stage}"]
    assert scaled["metadata"]["namespace"] == "phonebrand"
    assert scaled["spec"]["scaleTargetRef"]["name"] == f"phonebrand-{stage}"
    lists = [trigger["metadata"]["listName"] for trigger in scaled["spec"]["triggers"]]
    assert lists == [list_key(stage, lane) for lane in LANES]
    assert pods(manifests)[stage]["terminationGracePeriodSeconds"] > Settings().step_timeout_seconds


def test_only_the_stages_that_run_networks_get_a_gpu_and_its_image(manifests):
    containers = {name: pod["containers"][0] for name, pod in pods(manifests).items()}
    on_gpu = {n for n, c in containers.items() if "nvidia.com/gpu" in c["resources"]["requests"]}
    assert on_gpu == {"locate", "detect", "embed", "read"}
    assert on_gpu == {n for n, c in containers.items() if "cuda" in c["image"]}
