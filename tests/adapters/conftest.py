import os
import subprocess
import sys
import uuid

import pytest
from servers import POSTGRESQL_FOLDERS, free_port, mariadb, postgresql, running
from support import program


@pytest.fixture(scope="session")
def database():
    with postgresql(program("initdb", *POSTGRESQL_FOLDERS), "hunter2") as address:
        yield address


@pytest.fixture(scope="session")
def mysql():
    with mariadb(program("mariadbd"), program("mariadb-install-db")) as address:
        yield address


@pytest.fixture(scope="session")
def s3():
    """moto's server, and an environment in which every client finds it and nothing else."""
    import s3fs

    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_MAX_ATTEMPTS": "1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name
            for name in os.environ
            if name.startswith("AWS_") or name.lower().endswith("_proxy")
        ]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        with running(command, port, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            yield s3fs.S3FileSystem(
                endpoint_url=environment["AWS_ENDPOINT_URL"], use_listings_cache=False
            )


class Bucket:
    def __init__(self, s3):
        self.s3, self.name = s3, uuid.uuid4().hex
        self.path = f"{self.name}/www"
        self.out = f"s3://{self.path}"
        s3.mkdir(self.name)

    def snapshot(self):
        return {
            key.removeprefix(f"{self.path}/"): self.s3.cat_file(key)
            for key in self.s3.find(self.path)
        }

    def restore(self, files):
        for name in self.snapshot().keys() - files.keys():
            self.s3.rm_file(f"{self.path}/{name}")
        self.s3.pipe({f"{self.path}/{name}": data for name, data in files.items()})


@pytest.fixture
def bucket(s3):
    return Bucket(s3)


@pytest.fixture(scope="session")
def spark(s3, tmp_path_factory):
    """Two executors, each a process of its own. They inherit the S3 environment."""
    import pyspark
    from pyspark.sql import SparkSession

    program("java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", pyspark.__path__[0])
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.chdir(tmp_path_factory.mktemp("spark"))
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.sql.session.timeZone": "UTC",
        }
        settings |= {"spark.scheduler.minRegisteredResourcesRatio": "1", "spark.cores.max": "2"}
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config(map=settings)
            .getOrCreate()
        )
    yield session
    session.stop()
