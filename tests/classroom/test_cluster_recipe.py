"""The TLS recipe in docs/cluster.md, run as it is written, on loopback."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

HTTP_OPTION = "--dashboard-address 127.0.0.1:0"
PAGES = ["/info/main/workers.html", "/info/main/logs.html", "/json/identity.json", "/health"]


@pytest.fixture(scope="module")
def page_text(root):
    return (root / "docs/cluster.md").read_text().replace("\\\n", "")


@pytest.fixture(scope="module")
def cluster(page_text, tmp_path_factory, wait_until):
    """Yield the scheduler's address, the recipe's variables and every listening socket."""
    directory = tmp_path_factory.mktemp("tls")
    setup, commands = re.findall(r"```sh\n(.*?)```", page_text, re.DOTALL)
    scheduler_command, worker_command = commands.splitlines()
    assert HTTP_OPTION in scheduler_command and HTTP_OPTION in worker_command
    output = subprocess.check_output(["bash", "-ec", setup + "env"], cwd=directory, text=True)
    variables = dict(re.findall(r"^(DASK_\w+)=(.*)", output, re.MULTILINE))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | variables | {"PATH": path, "DASK_TEMPORARY_DIRECTORY": "."}
    processes, log_file = [], directory / "log"

    def start_process(command):
        with log_file.open("a") as log:
            options = {"cwd": directory, "env": environment, "start_new_session": True}
            processes.append(subprocess.Popen(command.split(), stderr=log, **options))

    try:
        scheduler_command = scheduler_command.replace("10.0.0.1", "127.0.0.1")
        start_process(f"{scheduler_command} --port 0 --scheduler-file scheduler.json")
        file = directory / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        start_process(worker_command.replace("tls://10.0.0.1:8786", f"{address} --host 127.0.0.1"))
        wait_until(lambda: "Registered to" in log_file.read_text())
        parents = [psutil.Process(process.pid) for process in processes]
        sockets = [
            connection.laddr
            for parent in parents
            for process in (parent, *parent.children(recursive=True))
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN
        ]
        yield address, variables, sockets
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def get_http_status(port, page):
    """Return None if the port does not speak plain HTTP."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        try:
            connection.request("GET", page)
            return connection.getresponse().status
        except ConnectionError, http.client.BadStatusLine:
            return None


def test_every_documented_command_binds_its_http_server_to_loopback(page_text):
    commands = re.findall(r"dask (?:scheduler|worker) .*", page_text)
    assert len(commands) == 4 and all(HTTP_OPTION in command for command in commands)


def test_the_recipe_grades_over_tls(cluster, grade_class, sources_by_score):
    address, variables, _ = cluster
    assert address.startswith("tls://127.0.0.1:")
    process = grade_class({"a.py": sources_by_score[60]}, "--cluster", address, env=variables)
    assert process.scores == {"a": 60}
    assert grade_class({}, "--cluster", address).returncode == 2  # without the certificates


def test_the_recipe_serves_no_page_outside_tls(cluster):
    *_, sockets = cluster
    assert {socket.ip for socket in sockets} == {"127.0.0.1"}
    statuses = [get_http_status(socket.port, page) for socket in sockets for page in PAGES]
    # The scheduler and the worker each have one HTTP server.
    assert [status for status in statuses if status] == [404] * 2 * len(PAGES)
