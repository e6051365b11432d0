"""Takes the place of the module `usb1`. Each phone on this bus leads to a fake device."""

import socket
from dataclasses import dataclass
from types import SimpleNamespace

CLASS_VENDOR_SPEC = 0xFF
ENDPOINT_DIR_MASK = 0x80

_PACKET = 512
_LONGEST_WRITE = 64 * _PACKET

#: What is plugged in.
bus = []


class USBError(Exception):
    def __str__(self):
        return type(self).__name__.replace("USBError", "LIBUSB_ERROR_").upper()


class USBErrorAccess(USBError): ...


class USBErrorBusy(USBError): ...


class USBErrorNoDevice(USBError): ...


class USBErrorNotFound(USBError): ...


class USBErrorTimeout(USBError): ...


class USBContext:
    def open(self):
        pass

    def getDeviceIterator(self, skip_on_error):
        return iter(bus)


def _answering(**answers):
    return SimpleNamespace(**{name: lambda v=value: v for name, value in answers.items()})


@dataclass
class UsbPhone:
    serial: str
    port: int
    is_busy: bool = False
    is_permitted: bool = True

    def iterSettings(self):
        endpoints = [_answering(getAddress=a, getMaxPacketSize=_PACKET) for a in (0x81, 0x01)]
        yield _answering(
            getClass=0xFF, getSubClass=0x42, getProtocol=1, getNumber=0, iterEndpoints=endpoints
        )

    def getBusNumber(self):
        return 1

    def getPortNumberList(self):
        return [4]

    def getSerialNumber(self):
        self.open()
        return self.serial

    def open(self):
        if not self.is_permitted:
            raise USBErrorAccess
        return _Handle(self)


class _Handle:
    def __init__(self, phone):
        self._phone = phone
        self._connection = None
        self._unfinished = b""

    def kernelDriverActive(self, interface):
        return False

    def claimInterface(self, interface):
        if self._phone.is_busy:
            raise USBErrorBusy
        self._connection = socket.create_connection(("127.0.0.1", self._phone.port))
        self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def releaseInterface(self, interface):
        if not self._connection:
            raise USBErrorNotFound

    def close(self):
        self._connection.close()

    def bulkWrite(self, endpoint, data, timeout):
        """May take only part. The phone sees a transfer once a short packet has ended it."""
        data = data[:_LONGEST_WRITE]
        self._unfinished += data
        if not data or len(data) % _PACKET:
            try:
                self._connection.sendall(self._unfinished)
            except OSError:
                raise USBErrorNoDevice from None
            self._unfinished = b""
        return len(data)

    def bulkRead(self, endpoint, length, timeout):
        self._connection.settimeout(timeout / 1000 or None)
        try:
            data = self._connection.recv(length)
        except TimeoutError:
            raise USBErrorTimeout from None
        except OSError:
            data = b""
        if not data:
            raise USBErrorNoDevice
        return bytearray(data)
