import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy" / "prometheus"
ALERTS = {
    rule["alert"]: rule
    for group in yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
    if "alert" in rule
}


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is in Debian's `prometheus`")
@pytest.mark.parametrize("arguments", ["check config prometheus.yml", "test rules alerts.test.yml"])
def test_promtool_passes(arguments):
    command = ["promtool", *arguments.split()]
    completed = subprocess.run(command, cwd=FOLDER, capture_output=True, text=True)
    assert completed.returncode == 0, completed.stdout + completed.stderr


def test_every_alert_is_tested_both_firing_and_quiet():
    cases = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    assert {(check["alertname"], "exp_alerts" in check) for check in checks} == {
        (name, is_firing) for name in ALERTS for is_firing in (True, False)
    }


@pytest.mark.parametrize("name", ALERTS)
def test_an_alert_links_to_what_to_do(name):
    page, anchor = ALERTS[name]["annotations"]["runbook_url"].split("#")
    assert anchor == name.lower()
    assert f"\n### {name}\n" in (ROOT / page).read_text()
