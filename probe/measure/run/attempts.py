"""What a program tried to reach, read from the packets in its namespace."""

import re
import socket
import struct
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

_TCP, _UDP, _ACK, _DNS_PORT = 6, 17, 0x10, 53
# The protocol and the type of ICMP's "unreachable", in IPv4 and 6.
_UNREACHABLE = ((1, b"\x03"), (58, b"\x01"))
_PACKET_STATISTICS = (263, 6, 8)
_PACKETS_AT_ONCE = 20_000


class Destination(NamedTuple):
    host: str
    port: int | None = None
    """None for a name that was looked up."""
    protocol: int | None = None

    @property
    def is_loopback(self) -> bool:
        return self.port is not None and ip_address(self.host).is_loopback

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port is None else f"{host}:{self.port}"


class Attempts:
    def __init__(self, ignored: Sequence[str]) -> None:
        self.taps: list[socket.socket] = []
        self._ignored = [_host_and_port(each) for each in ignored]
        self._first: dict[Destination, float] = {}
        self._last: dict[Destination, float] = {}
        self._answers: Counter[tuple[int | None, int | None]] = Counter()

    def read(self) -> None:
        for tap in self.taps:
            with suppress(BlockingIOError):
                for _ in range(_PACKETS_AT_ONCE):
                    self._take(tap.recv(512, socket.MSG_DONTWAIT))
            if struct.unpack("II", tap.getsockopt(*_PACKET_STATISTICS))[1]:
                self._note(Destination("addresses that came too fast to be read"))

    def reached(self) -> tuple[str, ...]:
        domains: list[str] = []
        with suppress(OSError, ValueError):
            search = re.findall(r"(?m)^(?:search|domain)(.*)", Path("/etc/resolv.conf").read_text())
            domains = " ".join(search).lower().split()
        copies = {f"{each}.{domain.strip('.')}" for each in self._first for domain in domains}
        return tuple(sorted({str(each) for each in self._unwanted()} - copies))

    def retried_for(self, since: float, on_loopback: bool) -> float:
        """The longest time for which one address has been tried again."""
        tried = [each for each in self._unwanted() if on_loopback or not each.is_loopback]
        return max((self._last[each] - max(self._first[each], since) for each in tried), default=0)

    def _unwanted(self) -> Iterator[Destination]:
        for each in self._first:
            # A port on loopback that ever answered is the bench's, or the program's own.
            is_own = each.is_loopback and self._answers[each.protocol, each.port] > 0
            host, _ = _host_and_port(each.host)
            ports = {port for ignored, port in self._ignored if ignored == host}
            if not is_own and not (ports and (each.port is None or ports & {None, each.port})):
                yield each

    def _take(self, packet: bytes) -> None:
        protocol, host, body = _split(packet)
        port = int.from_bytes(body[2:4])
        if protocol == _TCP and int.from_bytes(body[13:14]) & _ACK:
            self._answers[_TCP, int.from_bytes(body[:2])] += 1
        elif protocol == _UDP and port == _DNS_PORT and (name := _question(body[8:])):
            # To ask for an address's name is no attempt to reach it.
            if not name.endswith((".in-addr.arpa", ".ip6.arpa")):
                self._note(Destination(name))
        elif protocol in (_TCP, _UDP):
            self._note(Destination(host, port, protocol))
            # A datagram was taken unless it comes back, quoted in an error.
            self._answers[_UDP, port] += protocol == _UDP
        elif (protocol, body[:1]) in _UNREACHABLE:
            self._answers[_UDP, int.from_bytes(_split(body[8:])[2][2:4])] -= 1

    def _note(self, attempt: Destination) -> None:
        self._last[attempt] = time.monotonic()
        self._first.setdefault(attempt, self._last[attempt])


def _split(packet: bytes) -> tuple[int, str, bytes]:
    """An IP packet's protocol, destination and payload."""
    if packet[0] >> 4 == 6:
        return packet[6], socket.inet_ntop(socket.AF_INET6, packet[24:40]), packet[40:]
    return packet[9], socket.inet_ntoa(packet[16:20]), packet[(packet[0] & 15) * 4 :]


def _question(query: bytes) -> str | None:
    """The name in a DNS query: after 12 bytes of header, each label follows its length."""
    labels, rest = [], query[12:]
    while rest and rest[0]:
        labels.append(rest[1 : rest[0] + 1])
        rest = rest[rest[0] + 1 :]
    name = b".".join(labels).lower()
    return name.decode() if rest and re.fullmatch(rb"[\w.-]+", name) else None


def _host_and_port(address: str) -> tuple[str, int | None]:
    """In one spelling. A program that asks for `localhost` tries both of its addresses."""
    found = re.fullmatch(r"(\[.*\]|[^:]*):([0-9]+)", address)
    host = (found[1] if found else address).strip("[].").lower()
    with suppress(ValueError):
        host = str(ip_address(host))
    return "localhost" if host in ("127.0.0.1", "::1") else host, int(found[2]) if found else None
