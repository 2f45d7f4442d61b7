"""Becomes a program in a new network namespace: `python namespace.py CHANNEL PORT PROGRAM...`.

It first sends over the channel a socket that listens in there and the taps that show its packets,
or else the reason why it cannot. A socket stays in its namespace, so probe can use it from outside.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

_NEW_USER, _NEW_NETWORK = 0x1000_0000, 0x4000_0000
_SET_SECURE_BITS, _NO_ROOT = 28, 3
_SET_INTERFACE_FLAGS, _UP, _LO = 0x8914, 1, 1
_NEW_ADDRESS, _NEW_ROUTE, _CREATE_AND_CONFIRM = 20, 24, 0x405
_LOCAL_TABLE, _HOST_SCOPE, _LOCAL, _INTERFACE = 255, 254, 2, 4
_ATTACH_FILTER, _LOAD_BYTE, _IF_EQUAL, _IF_SET, _KEEP = 26, 0x30, 0x15, 0x45, 0x06


def _enter() -> None:
    # `os.unshare` needs Python 3.12.
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(_NEW_NETWORK) == 0:
        return
    # Anyone but root needs a user namespace for it, and stays who they are in there.
    user, group = os.geteuid(), os.getegid()
    # A container's root would otherwise keep every capability in there.
    if libc.unshare(_NEW_USER | _NEW_NETWORK) or libc.prctl(_SET_SECURE_BITS, _NO_ROOT, 0, 0, 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _configure(kind: int, body: bytes) -> None:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        kernel.send(struct.pack("IHH8x", 16 + len(body), kind, _CREATE_AND_CONFIRM) + body)
        if error := -struct.unpack_from("16xi", kernel.recv(1024))[0]:
            raise OSError(error, os.strerror(error))


def _route_to_loopback(family: int, spare: str) -> None:
    """`ip route add local default dev lo`: every attempt is sent, so seen, and refused at once."""
    route = struct.pack("B3xBxBB4x", family, _LOCAL_TABLE, _HOST_SCOPE, _LOCAL)
    _configure(_NEW_ROUTE, route + struct.pack("HHI", 8, _INTERFACE, _LO))
    # Without a second address, a look-up with AI_ADDRCONFIG fails before it asks for the name.
    address = socket.inet_pton(family, spare)
    head = struct.pack("BBxBIHH", family, 8 * len(address), _HOST_SCOPE, _LO, 4 + len(address), 2)
    _configure(_NEW_ADDRESS, head + address)


def _tap(ether_type: int, protocol_at: int, flags_at: int) -> socket.socket:
    """Of TCP it gets only the handshakes, so that bulk traffic cannot crowd out an attempt."""
    steps = [
        (_LOAD_BYTE, 0, 0, protocol_at),
        (_IF_EQUAL, 0, 2, socket.IPPROTO_TCP),
        (_LOAD_BYTE, 0, 0, flags_at),
        (_IF_SET, 0, 1, 0x02),  # SYN
        (_KEEP, 0, 0, 512),
        (_KEEP, 0, 0, 0),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ether_type))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    tap.setsockopt(socket.SOL_SOCKET, _ATTACH_FILTER, program)
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
    return tap


def main(descriptor: str, port: str, *program: str) -> None:
    with socket.socket(fileno=int(descriptor)) as channel:
        try:
            _enter()
            fcntl.ioctl(socket.socket(), _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
            _route_to_loopback(socket.AF_INET, "127.0.0.2")
            if Path("/proc/net/if_inet6").exists():
                _route_to_loopback(socket.AF_INET6, "100::1")
            listening = socket.create_server(("127.0.0.1", int(port)))
            sockets = [listening, _tap(0x0800, 9, 33), _tap(0x86DD, 6, 53)]
            socket.send_fds(channel, [b"."], [each.fileno() for each in sockets])
        except OSError as error:
            channel.sendall(str(error).encode())
            return
    os.execv(program[0], program)


if __name__ == "__main__":
    main(*sys.argv[1:])
