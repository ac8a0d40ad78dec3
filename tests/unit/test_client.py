import httpx
import pytest

from phonebrand import PhotoError
from phonebrand_shared.client import Client, GatewayError
from tests.support import toy


def client_answered_with(*answers):
    requests = []

    def answer(request):
        requests.append(request)
        if isinstance(reply := answers[len(requests) - 1], Exception):
            raise reply
        return reply

    client = Client()
    client.transport.http = httpx.Client(
        base_url="http://127.0.0.1", transport=httpx.MockTransport(answer)
    )
    return client, requests


def problem(status, code):
    headers = {"Content-Type": "application/problem+json"}
    return httpx.Response(status, json={"code": code, "detail": "why"}, headers=headers)


def test_passing_faults_are_retried_under_one_idempotency_key():
    job = toy.job()
    client, requests = client_answered_with(
        httpx.ReadError("reset"),
        problem(429, "slow_down"),
        problem(503, "unavailable"),
        httpx.Response(202, content=job.model_dump_json()),
    )
    assert client.submit(b"photo") == job
    assert len({request.headers["Idempotency-Key"] for request in requests}) == 1


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [(415, "not_an_image", PhotoError), (401, "unauthorized", GatewayError)],
)
def test_a_refusal_is_not_retried(status, code, kind):
    client, requests = client_answered_with(problem(status, code))
    with pytest.raises(kind) as caught:
        client.submit(b"photo")
    assert (caught.value.code, len(requests)) == (code, 1)
