"""An adbd that misbehaves on demand, after adb's protocol.txt and daemon/auth.cpp."""

import base64
import os
import socket
import struct
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, utils

from devices.loopback import LoopbackServer, cut
from devices.services import CutError, Services

_VERSION = 0x01000000
_TOKEN, _SIGNATURE, _PUBLIC_KEY = 1, 2, 3


class FakeDevice(LoopbackServer):
    """It runs commands on this computer, so it admits no key but the one in the tests' own home."""

    def __init__(self, phone):
        self.phone = phone
        self.services = Services(phone)
        self.key_path = Path.home() / ".android" / "adbkey"
        #: "adb", "tls", or bytes to answer with before hanging up. None stays silent.
        self.greeting = "adb"
        self.knows_key = True
        #: Seconds until the user accepts an unknown key. None is never.
        self.approves_after = None
        self.prompts = 0
        self.max_payload = 1 << 20
        self.read_pause = 0
        super().__init__()

    def read_slowly(self):
        """Fill the sender's socket buffer, so that its writes come up short."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32 * 1024)
        self.read_pause = 0.0005

    def converse(self, connection):
        _Transport(self, connection).run()


class _Transport:
    def __init__(self, device, connection):
        self._device = device
        self._connection = connection
        self._sending = threading.Lock()
        self._streams = {}
        self._ids = count(100)

    def run(self):
        assert self._receive()[0] == b"CNXN"
        greeting = self._device.greeting
        if isinstance(greeting, bytes):
            self._connection.sendall(greeting)
            return
        if greeting == "tls":
            self._send(b"STLS", _VERSION, 0)
        elif greeting == "adb" and self._authenticate():
            self._send(b"CNXN", _VERSION, self._device.max_payload, b"device::features=cmd")
            self._relay()
        self._receive()

    def _authenticate(self):
        device = self._device
        key = serialization.load_pem_private_key(device.key_path.read_bytes(), None).public_key()
        while True:
            token = os.urandom(20)
            self._send(b"AUTH", _TOKEN, 0, token)
            _, kind, _, payload = self._receive()
            if kind == _PUBLIC_KEY:
                break
            with suppress(InvalidSignature):
                key.verify(payload, token, padding.PKCS1v15(), utils.Prehashed(hashes.SHA1()))
                if device.knows_key:
                    return True
        device.prompts += 1
        modulus = int.from_bytes(base64.b64decode(payload.split()[0])[8:264], "little")
        if device.approves_after is None or modulus != key.public_numbers().n:
            return False
        time.sleep(device.approves_after)
        device.knows_key = True
        return True

    def _relay(self):
        try:
            while True:
                command, theirs, ours, payload = self._receive()
                if command == b"OPEN":
                    self._open(theirs, os.fsdecode(payload.rstrip(b"\0")))
                elif ours in self._streams:
                    end, ready = self._streams[ours]
                    if command == b"WRTE":
                        self._send(b"OKAY", ours, theirs)
                        with suppress(OSError):
                            end.sendall(payload)
                    elif command == b"OKAY":
                        ready.release()
                    else:
                        self._close(ours)
        finally:
            for ours in list(self._streams):
                self._close(ours)

    def _open(self, theirs, service):
        if not service.startswith(("exec:", "sync:")):
            self._send(b"CLSE", 0, theirs)
            return
        ours = next(self._ids)
        end, service_end = socket.socketpair()
        self._streams[ours] = stream = (end, threading.Semaphore(0))
        self._send(b"OKAY", ours, theirs)
        threading.Thread(target=self._serve, args=(service, service_end), daemon=True).start()
        threading.Thread(target=self._forward, args=(ours, theirs, *stream), daemon=True).start()

    def _close(self, ours):
        if stream := self._streams.pop(ours, None):
            cut(stream[0])
            stream[1].release()

    def _serve(self, service, end):
        with end:
            try:
                self._device.services.serve(service, end)
            except CutError:
                cut(self._connection)
            except OSError:
                pass
            cut(end)

    def _forward(self, ours, theirs, end, ready):
        with suppress(OSError), end:
            while ours in self._streams and (data := end.recv(self._device.max_payload)):
                self._send(b"WRTE", ours, theirs, data)
                ready.acquire()
        self._streams.pop(ours, None)
        with suppress(OSError):
            self._send(b"CLSE", ours, theirs)

    def _send(self, command, first, second, payload=b""):
        word = int.from_bytes(command, "little")
        header = struct.pack(
            "<6I", word, first, second, len(payload), sum(payload), word ^ 2**32 - 1
        )
        with self._sending:
            self._connection.sendall(header + payload)

    def _receive(self):
        command, first, second, length, _, _ = struct.unpack("<4s5I", self._read(24))
        if length > self._device.max_payload:
            raise EOFError
        return command, first, second, self._read(length)

    def _read(self, length):
        data = bytearray()
        while len(data) < length:
            if self._device.read_pause:
                time.sleep(self._device.read_pause)
            if not (more := self._connection.recv(length - len(data))):
                raise EOFError
            data += more
        return bytes(data)
