"""Redis and the store behind TLS, with certificates from an authority of the operator's own."""

import pytest
import trustme
from kombu.exceptions import OperationalError
from redis import RedisError

from phonebrand_shared.fleet import Fleet
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import StoreUnavailable
from tests.support import toy
from tests.support.cluster import Cluster


def test_every_part_speaks_tls_and_believes_only_the_right_certificate(tmp_path):
    authority, ca_file = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    cluster = Cluster(tmp_path, ca_file=ca_file)

    certificates, issued = tmp_path / "minio" / "certs", authority.issue_cert("127.0.0.1")
    certificates.mkdir()
    issued.cert_chain_pems[0].write_to_path(certificates / "public.crt")
    issued.private_key_pem.write_to_path(certificates / "private.key")
    with (tmp_path / "redis" / "redis.conf").open("a") as config:
        config.write(f"port 0\ntls-port {cluster.settings.redis_url.port}\ntls-auth-clients no\n")
        config.write(f"tls-cert-file {certificates}/public.crt\n")
        config.write(f"tls-key-file {certificates}/private.key\n")

    def addresses(old, new):
        urls = {name: str(getattr(cluster.settings, name)) for name in ("redis_url", "s3_url")}
        return {name: url.replace(old, new) for name, url in urls.items()}

    cluster.settings = Settings.load(**dict(cluster.settings) | addresses("://", "s://"))
    with cluster:
        assert cluster.client.submit(toy.photo(), wait=20).status == "done"
        for wrong in ({"ca_file": None}, addresses("127.0.0.1", "localhost")):
            fleet = Fleet(Settings.load(**dict(cluster.settings) | wrong))
            with pytest.raises(StoreUnavailable, match="SSLError"):
                fleet.store.check()
            with pytest.raises(RedisError, match="certificate"):
                fleet.redis.ping()
            with pytest.raises(OperationalError, match="certificate"):
                fleet.queues.celery.connection_for_write().ensure_connection(max_retries=0)
