import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.processes import up

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_and_curl_examples_name_the_brand(samples, tmp_path):
    manual = "".join(page.read_text() for page in PAGES)
    examples = [
        *(
            [sys.executable, "-c", code]
            for code in re.findall(r"```python\n(.*?)```", manual, re.S)
        ),
        *(["sh", "-c", code] for code in re.findall(r"```sh\n(curl .*?)```", manual, re.S)),
    ]
    assert len(examples) >= 4
    shutil.copy(samples[0], tmp_path / "back.jpg")
    with up(tmp_path / "data", "--workers", "single") as running:
        for example in examples:
            env = os.environ | running.env
            assert "samsung" in subprocess.check_output(example, cwd=tmp_path, env=env, text=True)
