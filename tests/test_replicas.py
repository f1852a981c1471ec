"""Tests that replicas on a hosting platform do not each get a separate gate."""

import pytest
from harness import protect
from servers import Server

PLATFORMS = [
    ("ECS", "ECS_CONTAINER_METADATA_URI_V4", "set"),
    ("ECS", "AWS_EXECUTION_ENV", "AWS_ECS_FARGATE"),
    ("AWS Batch", "AWS_BATCH_JOB_ID", "set"),
    ("Fly.io", "FLY_MACHINE_ID", "set"),
    ("Heroku", "DYNO", "web.1"),
    ("Azure", "CONTAINER_APP_NAME", "set"),
    ("Azure", "CONTAINER_APP_JOB_NAME", "set"),
    ("Azure", "WEBSITE_INSTANCE_ID", "set"),
    ("Cloud Run", "CLOUD_RUN_WORKER_POOL", "set"),
    ("App Engine", "GAE_INSTANCE", "set"),
    ("Render", "RENDER", "true"),
    ("Railway", "RAILWAY_REPLICA_ID", "set"),
    ("Vercel", "VERCEL", "1"),
    ("Koyeb", "KOYEB_INSTANCE_ID", "set"),
    ("Modal", "MODAL_TASK_ID", "set"),
    ("Nomad", "NOMAD_ALLOC_ID", "set"),
    ("Cloud Foundry", "CF_INSTANCE_INDEX", "0"),
]


@pytest.fixture
def homeless(gate):
    del gate.env["EP_HOME"]
    gate.env |= {"HOME": str(gate.folder), "XDG_DATA_HOME": str(gate.folder / "data")}
    return gate


@pytest.mark.parametrize(("platform", "variable", "value"), PLATFORMS)
def test_a_platform_is_known_by_its_variable(homeless, platform, variable, value):
    homeless.env[variable] = value
    refusal = homeless.run(*protect(), expect=2).stderr
    assert platform in refusal and variable in refusal and "EP_DATABASE" in refusal
    assert list(homeless.folder.iterdir()) == []
    homeless.run(*protect(), expect=3, env=homeless.env | {"EP_HOME": str(homeless.home)})


def test_a_shell_in_a_cloud_is_no_replica(homeless):
    homeless.run(*protect(), expect=3, env=homeless.env | {"AWS_EXECUTION_ENV": "CloudShell"})


@pytest.mark.parametrize("by_flag", [False, True])
def test_replicas_of_a_server_need_only_their_database(homeless, postgres, by_flag):
    homeless.env["DYNO"], url = "web.1", postgres.new_database()
    homeless.run("serve", "--database", "", expect=2)
    homeless.env |= {} if by_flag else {"EP_DATABASE": url}
    assert Server(homeless, *["--database", url] * by_flag).call("/api/health")[0] == 200
    assert list(homeless.folder.glob("**/store.db")) == []
