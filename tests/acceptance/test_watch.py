"""`submit --watch`, the kiosk's agent."""

import json
import time
from contextlib import contextmanager

from phonebrand_cli.watching import STEADY_SECONDS
from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.processes import COMMAND, eventually, started


def test_the_agent_sends_each_whole_photo_once_through_an_outage_and_its_restarts(tmp_path):
    folder, log = tmp_path / "camera", tmp_path / "out.jsonl"
    (folder / "day 1").mkdir(parents=True)

    def printed():
        return [json.loads(line)["file"] for line in log.read_text().splitlines()]

    @contextmanager
    def agent(journals="journals"):
        env = cluster.env | {"PHONEBRAND_DATA_DIR": str(tmp_path / journals)}
        command = [COMMAND, "submit", "--watch", folder, "--wait", "--json"]
        with log.open("w") as out, started(command, env, stdout=out) as process:
            yield process

    with Cluster(tmp_path) as cluster:
        photo = toy.photo(10)
        (folder / "day 1" / "早.png").write_bytes(toy.photo())
        (folder / "slow.png").write_bytes(photo[:45])
        (folder / ".hidden.png").write_bytes(photo)
        with agent() as process:
            eventually(printed)
            time.sleep(STEADY_SECONDS)  # the half-written file has had every chance
            assert printed() == [str(folder / "day 1" / "早.png")]
            cluster.kill("gateway-0")
            (folder / "slow.png").write_bytes(photo)
            time.sleep(STEADY_SECONDS + 0.5)
            cluster.start("gateway-0")
            eventually(lambda: len(printed()) == 2)
            process.terminate()
            assert process.wait(30) == 0

        (folder / "while-stopped.png").write_bytes(toy.photo(11))
        with agent():
            eventually(printed)
        assert printed() == [str(folder / "while-stopped.png")]

        with agent("a lost journal"):
            eventually(lambda: len(printed()) == 3)
        jobs = sorted((job.file, job.lane, job.status) for job in cluster.client.jobs())
    assert jobs == [(name, "live", "done") for name in ("slow.png", "while-stopped.png", "早.png")]
