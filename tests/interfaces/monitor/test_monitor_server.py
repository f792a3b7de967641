import json
import os
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest

from pages import PropView, served
from skerry.interfaces.monitor.server import MOST_HIDDEN, MOST_PAGES
from skerry.protocols.wire.contents import RunListing
from skerry.selection.errors import InputError

ADD = json.dumps({"action": "add"})
ROUTES = [("GET", "/"), ("GET", "/events"), ("GET", "/report"), ("POST", "/act")]


class Client:
    def __init__(self, url, stack):
        self.url, self.stack = urlsplit(url), stack

    def ask(self, method, path, body=None, query=None, **headers):
        connection = self.stack.enter_context(closing(HTTPConnection(self.url.netloc, timeout=60)))
        connection.request(method, f"{path}?{self.url.query if query is None else query}", body, headers)
        return connection.getresponse()


@pytest.fixture
def view():
    return PropView()


@pytest.fixture
def client(view):
    with served(view) as url, ExitStack() as stack:
        yield Client(url, stack)


def test_it_listens_on_loopback_alone(client):
    sockets = psutil.Process(os.getpid()).net_connections()
    assert {s.laddr.ip for s in sockets if s.laddr.port == client.url.port} == {"127.0.0.1"}


def test_each_monitor_has_its_own_token(client):
    with served(PropView()) as other:
        assert client.ask("GET", "/", query=urlsplit(other).query).status == 403
    assert client.ask("GET", "/").status == 200


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_reading_and_acting_need_the_token_the_host_and_the_origin(method, path, client, view):
    refusals = [
        *(
            {"query": query}
            for query in ("", "token=", "token=wrong", "token=%ff%C3%A9", client.url.query[:-1])
        ),
        *({"Host": host} for host in ("other.example", f"127.0.0.1.other.example:{client.url.port}", "")),
        *({"Origin": origin} for origin in ("http://other.example", "http://127.0.0.1:1", "null")),
    ]
    assert [client.ask(method, path, ADD, **refusal).status for refusal in refusals] == [403] * len(refusals)
    assert view.actions == []


def test_actions_are_posts(client, view):
    assert client.ask("GET", "/act", ADD).status == 405
    assert view.actions == []
    assert client.ask("POST", "/act", ADD, Origin=f"http://{client.url.netloc}").status == 200
    assert view.actions == [("add",)]


def test_it_works_through_a_tunnel_from_another_port(client):
    assert client.ask("POST", "/act", ADD, Host="localhost:9", Origin="http://localhost:9").status == 200


@pytest.mark.parametrize(
    ("body", "status"),
    [("", 400), ("[", 400), (b'{"action": "\xff"}', 400), ('{"action": "__init__"}', 400), ("x" * 5000, 413)],
    ids=["empty", "not JSON", "not UTF-8", "unknown", "too large"],
)
def test_a_malformed_action_is_refused(body, status, client, view):
    assert client.ask("POST", "/act", body).status == status
    assert view.actions == []


def test_only_listed_runs_have_reports(client, view, tmp_path):
    (tmp_path / "report.html").write_text("the report")
    view.run_listings = [RunListing("r1", "a.csv", "complete", 1.0, str(tmp_path))]
    assert client.ask("GET", "/report", query=f"{client.url.query}&run=r1").read() == b"the report"
    assert client.ask("GET", "/report", query=f"{client.url.query}&run={tmp_path}").status == 404
    assert client.ask("GET", "/report").status == 404


def test_the_number_of_watching_pages_is_limited(client):
    streams = [client.ask("GET", "/events") for _ in range(MOST_PAGES + 1)]
    assert [stream.status for stream in streams] == [200] * MOST_PAGES + [429]


def test_a_few_hidden_tabs_wait_for_the_last_snapshot_alone(view):
    with ExitStack() as stack:
        with served(view) as url:
            client = Client(url, stack)
            query = f"{client.url.query}&hidden=1"
            streams = [client.ask("GET", "/events", query=query) for _ in range(MOST_HIDDEN + 1)]
        assert [stream.status for stream in streams] == [200] * MOST_HIDDEN + [204]
        (snapshot,) = (line for line in streams[0].read().splitlines() if line.startswith(b"data: "))
        assert json.loads(snapshot.removeprefix(b"data: "))["last"]


def test_a_port_in_use_is_named(client):
    with pytest.raises(InputError, match=f"port {client.url.port}"), served(PropView(), client.url.port):
        pass
