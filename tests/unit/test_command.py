import subprocess
import sys

import pytest

from phonebrand.verdict import Result
from phonebrand_cli.output import report
from phonebrand_cli.ports import free_port, listen
from tests.support import toy
from tests.support.processes import run

FRAMEWORKS = {"cv2", "onnxruntime", "openvino", "sklearn", "tensorflow", "torch", "transformers"}


@pytest.mark.parametrize("module", ["phonebrand", "phonebrand_cli.main", "phonebrand_gateway.app"])
def test_importing_loads_no_ml_framework(module):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert module in loaded
    assert FRAMEWORKS.isdisjoint(loaded)


def test_a_file_name_stays_text_on_a_terminal(capsys):
    report([Result(file="[red]\x1b[2J\n.jpg", verdict=toy.verdict())], 1, as_json=False)
    assert capsys.readouterr().out.endswith("[red]\\x1b[2J\\n.jpg\n")


def one_line_error(*arguments, env=None):
    completed = run(*arguments, env=env)
    assert completed.returncode == 1
    [line] = completed.stderr.splitlines()
    return line


def test_a_bad_setting_is_named_without_its_value():
    line = one_line_error("gateway", env={"PHONEBRAND_REDIS_URL": "http://:hunter2@127.0.0.1"})
    assert "PHONEBRAND_REDIS_URL" in line
    assert "hunter2" not in line


def test_every_command_finds_the_same_data_folder(tmp_path):
    line = one_line_error("keys", "list", "--data-dir", "~/fleet", env={"HOME": str(tmp_path)})
    assert str(tmp_path.resolve() / "fleet") in line


def test_an_absent_gateway_is_one_line():
    url = f"http://127.0.0.1:{free_port()}"
    assert url in one_line_error("result", "abc", env={"PHONEBRAND_URL": url})


def test_a_taken_port_is_one_line(tmp_path):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        assert str(port) in one_line_error("up", "--data-dir", tmp_path, "--port", port)
