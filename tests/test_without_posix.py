"""The selector and `--local` use nothing that Windows lacks. This takes those things away; it is not Windows."""

import json
import os
import subprocess
import sys

from terminal import answer, result_in, write_csv

# Every process of the test begins with this, an estimator's workers too.
WINDOWS = """
import os, select, signal, socket, subprocess, sys, warnings
import platformdirs  # It goes by the name of the system, which stays.

sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource termios tty uvloop".split()))
for module, names in {
    os: "fork forkpty killpg setsid setpgid getpgid getpgrp register_at_fork sched_getaffinity getuid geteuid getgid "
    "wait wait4 lockf fchmod chown mkfifo pread pwrite nice getloadavg O_NONBLOCK O_ASYNC O_NOFOLLOW O_DIRECTORY",
    signal: "SIGKILL SIGHUP SIGALRM SIGIO SIGSTOP SIGTTOU SIGCHLD SIGUSR1 alarm setitimer pthread_sigmask",
    socket: "MSG_DONTWAIT",
}.items():
    for name in names.split():
        vars(module).pop(name, None)

start, sync = subprocess.Popen.__init__, os.fsync

def started(self, command, *arguments, **options):
    assert not any(map(options.get, ["pass_fds", "preexec_fn", "start_new_session"]))
    assert options.get("process_group") is None and "/bin/" not in command[0].replace(sys.executable, "")
    start(self, command, *arguments, **options)

def synced(descriptor):
    os.write(descriptor, b"")  # It must be open for writing.
    sync(descriptor)

subprocess.Popen.__init__, os.fsync = started, synced
subprocess.Popen.kill = lambda self: self.send_signal(9)
warnings.filterwarnings("error", category=EncodingWarning, module="skerry")
"""
SCRIPT = """
import json
import pandas as pd
from sklearn.naive_bayes import GaussianNB
from skerry import IslandSelector
from skerry.agents.platform import submitter  # For a run on another machine's platform.
from skerry.interfaces.cli.main import dispatch

X = pd.read_csv("table.csv")
y = X.pop("label")
chosen = [
    IslandSelector(estimator, evaluations=24, outer=0, n_jobs=1).fit(X, y).get_feature_names_out().tolist()
    for estimator in ("nb", GaussianNB())
]
run = "run table.csv --learner nb --evaluations 100 --outer 2"
commands = [
    f"{run} --local --out local",
    f"{run} --out plain",
    "resume local",
    "report local",
    "apply local table.csv --out less.csv",
    f"{run} --agents 2",
    "serve --home home",
    "ui --home home",
    "island --join invite.json",
    "filter su --join invite.json",
]
print(json.dumps([chosen, [dispatch(command.split()) for command in commands]]))
"""


def test_all_but_the_agents_works_and_they_say_what_they_need(tmp_path):
    write_csv(tmp_path / "table.csv")
    (tmp_path / "sitecustomize.py").write_text(WINDOWS)
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONWARNDEFAULTENCODING": "1"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    chosen, statuses = json.loads(done.stdout.splitlines()[-1])
    assert all({"x0", "x1", "x2"} & set(features) for features in chosen)
    assert statuses == [0] * 5 + [2] * 5, done.stderr
    assert done.stderr.count("skerry: Agents need Linux or macOS") == 5
    assert "This run uses threads" in done.stderr
    assert answer(result_in(tmp_path / "plain")) == answer(result_in(tmp_path / "local"))
