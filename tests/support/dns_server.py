"""A DNS server for A records, standing in for a cluster's."""

import socket
import struct
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, UDPServer

_HEADER_BYTES = 12
_TYPE_A = b"\0\1"


@contextmanager
def dns_server(addresses_of):
    """Yields host:port. `addresses_of` is given the first label of each name that is asked for."""

    class Handler(BaseRequestHandler):
        def handle(self):
            query, connection = self.request
            name_end = query.index(b"\0", _HEADER_BYTES) + 1
            label = query[_HEADER_BYTES + 1 :][: query[_HEADER_BYTES]].decode().lower()
            addresses = addresses_of(label) if query[name_end : name_end + 2] == _TYPE_A else []
            header = query[:2] + struct.pack(">5H", 0x8580, 1, len(addresses), 0, 0)
            # Each answer points back at the question's name, and lasts for no time.
            answers = (struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(one) for one in addresses)
            connection.sendto(header + query[_HEADER_BYTES : name_end + 4] + b"".join(answers), self.client_address)

    with UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
