import socket
import sys
import time

import pytest

from pytest_vlm.backends.endpoint.arrival import SO_TIMESTAMPNS, StampedSocket


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says when a packet came")
def test_bytes_read_late_as_tls_reads_them_keep_their_time():
    with socket.create_server(("127.0.0.1", 0)) as server, StampedSocket() as client:
        client.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        client.connect(server.getsockname())
        time.sleep(0.1)  # the kernel takes a moment to begin stamping
        with server.accept()[0] as peer:
            sent = time.perf_counter()
            peer.sendall(b"token")
            time.sleep(0.1)
            buffer, read = bytearray(9), time.perf_counter()
            assert buffer[: client.recv_into(buffer)] == b"token"
    assert sent - 0.001 <= client.arrival < read
