"""Real processes: controls, signals, kills and a dropped SSH connection."""

import getpass
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from gensim.models import KeyedVectors

from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run
from w2vtui.launch.start import start_trainer
from w2vtui.launch.trainer import run_request
from w2vtui.runs.control import send
from w2vtui.runs.folder import CHECKPOINT
from w2vtui.runs.reader import Run

ENDLESS = ("train", "sample:baskets", "--epochs", "1000000", "--run", "run")
SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


def test_controls_by_command(cli, reaches):
    assert cli(*ENDLESS, "--detach").stdout == f"{Path('run').absolute()}\n"
    reaches("run", "training")
    assert "already has a trainer" in cli("resume", "run").stderr
    for command in ("rate run 0.5", "checkpoint run", "pause run"):
        assert cli(*command.split()).exit_code == 0
    assert reaches("run", "paused").rate_factor == 0.5 and Path("run", CHECKPOINT).exists()
    assert cli("continue", "run").exit_code == cli("stop", "run").exit_code == 0
    run = Run("run")
    assert run.status.state == "stopped" and "pasta" in KeyedVectors.load("run/vectors.kv")
    assert {"rate", "checkpoint", "pause", "continue", "stop"} <= {mark.action for mark in run.marks}


def test_ctrl_c_and_sigterm_checkpoint_and_exit(spawn, reaches, until):
    command = spawn(*ENDLESS)
    reaches("run", "training")
    until(lambda: Run("run").status.words)
    os.killpg(command.pid, signal.SIGINT)
    _, errors = command.communicate()
    assert command.returncode == 130 and "w2vtui resume" in errors and "Traceback" not in errors
    first = Run("run").status
    assert first.state == "stopped" and Path("run", CHECKPOINT).exists() and Path("run/vectors.kv").exists()

    command = spawn("resume", "run", "--plain")
    until(lambda: Run("run").status.words > first.words)
    for pid in (command.pid, Run("run").status.pid):  # a batch scheduler signals every process of the request
        os.kill(pid, signal.SIGTERM)
    assert command.wait() == 143 and Run("run").status.state == "stopped"


def test_a_stop_while_the_trainer_starts_is_not_a_crash():
    child = start_trainer(create_run(RunRequest.make(["sample:cat"]), "run"))
    child.stop()
    assert child.process.wait() == 0 and Run("run").status.state == "stopped"
    assert run_request("run") == "finished"


def test_a_diverged_run_fails_and_resumes_at_a_lower_rate(cli):
    result = cli("train", "sample:baskets", "--alpha", 50, "--run", "run")
    assert result.exit_code == 1 and "alpha" in result.stderr.splitlines()[-1]
    assert not Path("run/vectors.kv").exists()
    assert cli("resume", "run", "--rate", 0.0005).exit_code == 0
    assert np.isfinite(KeyedVectors.load("run/vectors.kv").vectors).all()


def test_detaching_still_reports_a_bad_corpus(cli, monkeypatch):
    monkeypatch.setattr("w2vtui.cli.follow._DETACH_TIMEOUT", 240)
    Path("t.csv").write_text("id,body\n1,oak elm\n")
    result = cli("train", "t.csv", "--detach")
    assert result.exit_code == 1 and "its fields are: id, body" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({"model": "sgns", "epochs": 60}, 0.3),
        ({"model": "cbow", "epochs": 100, "hs": 1}, 1),
        ({"model": "fasttext", "epochs": 30, "bucket": 2000}, 0.5),
        ({"model": "glove", "epochs": 300}, 0.2),
        ({"model": "softmax", "epochs": 30}, 0.4),
    ],
    ids=lambda value: value["model"] if isinstance(value, dict) else value,
)
def test_a_killed_run_resumes_to_the_same_vectors(settings, share, until):
    """Checkpoints follow each other so closely that many kills land in one. The share 1 aims at the final save."""
    run_request(create_run(RunRequest.make(["sample:forms"], settings), "whole"))
    run = Run(create_run(RunRequest.make(["sample:forms"], settings, checkpoint_every=0.001), "run"))
    child = start_trainer(run.path)
    until(lambda: child.ended.is_set() or (run.refresh().progress >= share and (run.path / CHECKPOINT).exists()))
    child.process.kill()
    child.ended.wait()
    if run.refresh().state != "finished":
        assert run.status.state == "lost"
        assert run_request(run.path) == "finished"
    whole, resumed = (KeyedVectors.load(f"{name}/vectors.kv") for name in ("whole", "run"))
    assert whole.index_to_key == resumed.index_to_key and whole.vectors.tobytes() == resumed.vectors.tobytes()
    assert (np.diff(run.curve("loss").words) >= 0).all()


@pytest.fixture
def ssh(tmp_path, until):
    """Start an OpenSSH server on loopback, and give a function that runs w2vtui through it on a terminal."""
    if not (SSHD and shutil.which("ssh")):
        pytest.skip("needs an OpenSSH server and client (sshd, ssh)")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # as root, sshd will not start without it
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    Path("known").write_text(f"[127.0.0.1]:{port} {Path('host.pub').read_text()}")
    Path("sshd_config").write_text(
        f'ListenAddress 127.0.0.1:{port}\nHostKey "{tmp_path}/host"\nAuthorizedKeysFile "{tmp_path}/user.pub"\n'
        "AuthenticationMethods publickey\nStrictModes no\nPidFile none\n"
        f"UsePAM {'yes' if os.geteuid() == 0 else 'no'}\n"
    )
    started = [subprocess.Popen([SSHD, "-D", "-f", tmp_path / "sshd_config", "-E", tmp_path / "sshd.log"])]
    log = Path("sshd.log")
    until(lambda: started[0].poll() is not None or (log.exists() and "listening" in log.read_text()))
    assert started[0].poll() is None, log.read_text()

    def login(*args):
        passed = ("W2VTUI_HOME", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH")
        variables = [f"{name}={os.environ[name]}" for name in passed if name in os.environ]
        command = shlex.join(["env", "TERM=xterm-256color", *variables, sys.executable, "-m", "w2vtui", *args])
        options = ["-F", "none", "-tt", "-p", str(port), "-i", "user", "-oUserKnownHostsFile=known"]
        options += ["-oBatchMode=yes", "-oIdentityAgent=none", f"{getpass.getuser()}@127.0.0.1"]
        screen = tmp_path / f"screen-{len(started)}"
        with screen.open("wb") as output:
            line = f"stty cols 100 rows 30; exec {command}"
            client = subprocess.Popen(["ssh", *options, line], stdin=subprocess.PIPE, stdout=output, stderr=output)
        started.append(client)

        def shows(text):
            until(lambda: text in screen.read_bytes() or client.poll() is not None)
            assert text in screen.read_bytes(), screen.read_bytes()[-2000:]

        return client, shows

    yield login
    for process in started:
        with process:
            process.kill()


def test_a_run_outlives_its_ssh_connection(ssh, tmp_path, reaches, until):
    run = tmp_path / "run"
    client, shows = ssh("train", "sample:baskets", "--epochs", "200", "--run", str(run))
    shows(b"\x1b[?1049h")  # the dashboard has the screen
    reaches(run, "reading", "compiling", "training")
    send(run, "pause")  # so that it cannot finish before the connection drops
    trainer = psutil.Process(reaches(run, "paused").pid)
    shows(b"paused")
    viewer = trainer.parent()
    client.kill()

    def viewer_is_gone():
        with suppress(psutil.NoSuchProcess):
            return viewer.status() == psutil.STATUS_ZOMBIE
        return True

    until(viewer_is_gone)
    client, shows = ssh("attach", str(run))
    shows(b"paused")
    send(run, "continue")
    shows(b"finished")
    client.communicate(b"q")
    assert client.returncode == 0
    assert Run(run).status.trainers == 1 and "pasta" in KeyedVectors.load(str(run / "vectors.kv"))
