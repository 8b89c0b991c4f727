"""A client with an invite, written from docs/reference/protocol.md on another Noise library."""

import base64
import hashlib

import msgpack
from dissononce.dh.x25519.private import PrivateKey
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

from protocol_client import PROTOCOL, RELIABLE, Client

PREFIX = "simtrace1"
NOISE = NoiseProtocolFactory().get_noise_protocol("Noise_IK_25519_ChaChaPoly_SHA256")


def read_invite(text):
    """(the server's public key, the person's secret key, the address)"""
    letters = text.strip().removeprefix(PREFIX).upper()
    payload = base64.b32decode(letters + "=" * (-len(letters) % 8))
    assert payload[-4:] == hashlib.sha256(payload[:-4]).digest()[:4]
    return payload[:32], payload[32:64], payload[65 : 65 + payload[64]].decode()


def write_invite(server_key, secret, address):
    payload = server_key + secret + bytes([len(address)]) + address.encode()
    payload += hashlib.sha256(payload).digest()[:4]
    return PREFIX + base64.b32encode(payload).decode().rstrip("=").lower()


class SealedClient(Client):
    """`sent` holds every packet that it has sent, as it went over the wire."""

    def __init__(self, invite_file, address=None, hello=True, **fields):
        server_key, secret, usual = read_invite(invite_file.read_text())
        self.sent = []
        self._counts = [0, 0]
        self._sending = self._receiving = None
        super().__init__(address or usual, hello=False)

        self._handshake = NOISE.create_handshakestate()
        own = NOISE.dh.generate_keypair(PrivateKey(secret))
        server = NOISE.dh.create_public(server_key)
        self._handshake.initialize(NOISE.pattern, True, b"SimTrace 1", s=own, rs=server)
        knock = bytearray()
        self._handshake.write_message(b"", knock)
        self.send_raw(msgpack.packb(["knock", {"version": 1, "noise": bytes(knock)}]))
        self.wait(lambda: self._sending)
        if hello:
            self.send("hello", {"protocol": PROTOCOL, **fields})
            self.wait(lambda: self.welcome)

    def seal(self, data, channel=RELIABLE):
        number = 2 * self._counts[channel] + channel
        self._counts[channel] += 1
        self._sending.set_nonce(number)
        return number.to_bytes(8, "little") + self._sending.encrypt_with_ad(b"", data)

    def send_raw(self, packet, channel=RELIABLE):
        self.sent.append(packet)
        super().send_bytes(packet, channel)

    def send_bytes(self, data, channel=RELIABLE):
        self.send_raw(self.seal(data, channel), channel)

    def unpack(self, packet):
        if self._receiving:
            self._receiving.set_nonce(int.from_bytes(packet[:8], "little"))
            return super().unpack(self._receiving.decrypt_with_ad(b"", packet[8:]))
        kind, body = super().unpack(packet)
        if kind == "answer":
            ciphers = self._handshake.read_message(body["noise"], bytearray())
            self._sending, self._receiving = ciphers
        return kind, body
