"""`skerry`, with epochs that take a fixed time, so that a test can act in mid-run on any machine."""

import os

from skerry.interfaces.cli import main
from skerry.protocols.directory import ring


def paced(task, hosts, until, _, share_out=ring.share_out):
    return share_out(task, hosts, until, 0.0 if os.path.exists("hurry") else float(os.environ["PACE"]))


ring.share_out = paced
main.main()
