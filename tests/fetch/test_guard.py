"""The address guard, against a fake resolver and a fake socket. Nothing here opens a connection."""

import socket
import time

import pytest

from feedscout.errors import CheckError
from feedscout.fetch.guard import Guard
from feedscout.model.settings import Settings

PUBLIC, PUBLIC_6 = "93.184.216.34", "2606:2800:220:1::1"
PRIVATE = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1", "192.0.0.8", "224.0.0.1"),
    *("::1", "::", "fd00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"),
]
LINK_LOCAL = ["169.254.169.254", "169.254.170.2", "::ffff:169.254.169.254", "fe80::1%eth0", "fd00:ec2::254"]


class Network:
    def __init__(self):
        self.answers, self.dialled, self.down, self.lookups = [], [], set(), 0

    def getaddrinfo(self, host, port, **_):
        self.lookups += 1
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in self.answers]

    def connect(self, target):
        self.dialled.append(target[0])
        if target[0] in self.down:
            raise ConnectionRefusedError

    def setsockopt(self, *_):
        pass

    settimeout = close = setsockopt

    def reach(self, *answers, host="site.example", port=80, allow="", typed=None):
        self.answers = answers
        allowed = Settings.from_environment({"FEEDSCOUT_ALLOW_HOSTS": allow}).allow_hosts
        Guard(allowed, {typed} - {None}).connect(host, port, time.monotonic() + 60)
        return self.dialled[-1]


@pytest.fixture
def network(monkeypatch):
    network = Network()
    monkeypatch.setattr(socket, "getaddrinfo", network.getaddrinfo)
    monkeypatch.setattr(socket, "socket", lambda *_: network)
    return network


@pytest.mark.parametrize("address", PRIVATE)
def test_a_name_that_resolves_to_a_private_address_is_refused(network, address):
    with pytest.raises(CheckError, match="not a public address"):
        network.reach(address)
    assert network.dialled == []


@pytest.mark.parametrize("address", LINK_LOCAL)
def test_no_setting_opens_a_link_local_address(network, address):
    with pytest.raises(CheckError, match="never allowed"):
        network.reach(address, allow="site.example", typed="site.example")
    assert network.dialled == []


def test_one_lookup_serves_and_only_its_public_answers_are_dialled_in_turn(network):
    network.down = {PUBLIC_6}
    network.reach("10.0.0.1", PUBLIC_6, PUBLIC)
    assert (network.dialled, network.lookups) == ([PUBLIC_6, PUBLIC], 1)


@pytest.mark.parametrize("allow", ["site.example", " other.example, SITE.example:80", "10.0.0.1"])
def test_the_operator_can_list_a_private_host(network, allow):
    assert network.reach("10.0.0.1", allow=allow) == "10.0.0.1"


@pytest.mark.parametrize(
    "options",
    [{"allow": "site.example:8080"}, {"typed": "other.example"}, {"typed": "site.example", "port": 9001}],
)
def test_an_exception_covers_no_other_host_or_port(network, options):
    with pytest.raises(CheckError):
        network.reach("10.0.0.1", **options)


def test_a_host_that_the_operator_typed_may_be_private(network):
    assert network.reach("10.0.0.1", port=8080, typed="site.example:8080") == "10.0.0.1"
