"""The address guard: connections go to public addresses only, unless the operator says otherwise."""

import socket
import time
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from feedscout.errors import CheckError

Address = IPv4Address | IPv6Address

# `is_global` passes these in some supported Python versions. The IPv6 ones can carry any IPv4 address inside.
_NOT_PUBLIC = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "::/96", "64:ff9b::/32", "2002::/16")))
# Cloud metadata services live here, so no setting opens them.
_NEVER = tuple(map(ip_network, ("169.254.0.0/16", "fe80::/10", "fd00:ec2::/32")))
_SECONDS_PER_ADDRESS = 5
"""Seconds for one of a host's addresses while others wait their turn."""


@dataclass(frozen=True)
class Guard:
    allow_hosts: frozenset[str]
    typed_hosts: frozenset[str] = frozenset()
    """The hosts, with their ports if any, that the operator typed into the local CLI."""

    def connect(self, host: str, port: int, deadline: float) -> socket.socket:
        """Connects to a permitted address of the host. It looks the name up once, so DNS cannot change in between."""
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        permitted = [answer for answer in answers if self._permits(host, port, _address(str(answer[4][0])))]
        if not permitted:
            if all(_is_in(_address(str(answer[4][0])), _NEVER) for answer in answers):
                raise CheckError(f"{host} is a link-local address, which is never allowed")
            raise CheckError(f"{host} is not a public address; the operator can list it in FEEDSCOUT_ALLOW_HOSTS")
        failure: OSError = TimeoutError()
        for position, (family, kind, protocol, _, target) in enumerate(permitted, start=1):
            if (left := deadline - time.monotonic()) <= 0:
                break
            try:
                return _dial(socket.socket(family, kind, protocol), target, left, position == len(permitted))
            except OSError as error:
                failure = error
        raise failure

    def _permits(self, host: str, port: int, address: Address) -> bool:
        if _is_in(address, _NEVER):
            return False
        names = {f"[{name}]" if ":" in name else name for name in (host, str(address))}
        listed = any({name, f"{name}:{port}"} & self.allow_hosts for name in names)
        return listed or _is_public(address) or any(_covers(typed, host, port) for typed in self.typed_hosts)


def _covers(typed_host: str, host: str, port: int) -> bool:
    typed = urlsplit(f"//{typed_host}")
    # A name's owner controls its DNS, and could otherwise redirect us to any port of this machine.
    return typed.hostname == host and (port in (typed.port, 80, 443) or host == "localhost" or _is_literal(host))


def _dial(sock: socket.socket, target: tuple[object, ...], left: float, is_last: bool) -> socket.socket:
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(left if is_last else min(left / 2, _SECONDS_PER_ADDRESS))
        sock.connect(target)
        sock.settimeout(left)
    except OSError:
        sock.close()
        raise
    return sock


def _address(text: str) -> Address:
    address = ip_address(text.partition("%")[0])
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def _is_in(address: Address, networks: tuple[IPv4Network | IPv6Network, ...]) -> bool:
    return any(address in network for network in networks)


def _is_public(address: Address) -> bool:
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or site_local or _is_in(address, _NOT_PUBLIC))


def _is_literal(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
