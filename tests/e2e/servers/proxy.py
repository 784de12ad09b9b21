"""A TCP link to a server that fails when and how a test says."""

import contextlib
import socket
import threading

from rig import free_port
from wire import HOST, PATIENCE

from .process import Resource

PASS, HOLD, MUTE, SWALLOW = "pass", "hold", "mute", "swallow"


def shut(connection, how=socket.SHUT_RDWR):
    with contextlib.suppress(OSError):
        connection.shutdown(how)


def pieces(connection):
    with contextlib.suppress(OSError):
        while data := connection.recv(65536):
            yield data


def send(connection, data):
    with contextlib.suppress(OSError):
        connection.sendall(data)


class Pipe:
    """One client's connection, and the one made for it to the server."""

    def __init__(self, proxy, client, server):
        self.proxy, self.client, self.server = proxy, client, server
        self.mode = proxy.mode
        self.held = b""
        self.doomed = self.client_left = False
        self.lock = threading.Lock()
        self.answered = threading.Event()
        for connection in (client, server):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def run(self):
        with self.client, self.server:
            requests = threading.Thread(target=self.carry_requests, daemon=True)
            requests.start()
            self.carry_replies()
            requests.join()

    def carry_requests(self):
        for data in pieces(self.client):
            with self.lock:
                if self.mode in (PASS, MUTE):
                    self.doomed = self.doomed or self.proxy.dooms(data)
                    send(self.server, data)
                else:
                    self.held += data
        with self.lock:
            self.client_left = True
            if self.mode != HOLD:
                shut(self.server, socket.SHUT_WR)

    def carry_replies(self):
        for data in pieces(self.server):
            if self.doomed:
                self.proxy.cuts += 1
                break
            if self.mode in (PASS, HOLD):
                send(self.client, data)
            if not self.client_left:
                self.answered.set()
        self.answered.set()
        self.cut()

    def deliver(self):
        with self.lock:
            held, self.held, self.mode = self.held, b"", PASS
            self.answered.clear()
            send(self.server, held)
            if self.client_left:
                shut(self.server, socket.SHUT_WR)
        if held and self in self.proxy.pipes:
            assert self.answered.wait(PATIENCE)

    def cut(self):
        self.proxy.pipes.discard(self)
        shut(self.client)
        shut(self.server)


class Proxy(Resource):
    """`url` is the server's, by way of this. A fault applies to present and new connections until `heal`."""

    def __init__(self, server):
        super().__init__()
        self.server, self.port = server, free_port()
        self.url = server.url_at(self.port)
        self.address = f"{HOST}:{self.port}"
        self.pipes = set()
        self.listener = None
        self.markers = []
        self.lock = threading.Lock()
        # How many connections were accepted, and how many replies `cut_after` has dropped.
        self.accepted = self.cuts = 0
        self.callback(self.refuse)
        self.heal()

    def refuse(self):
        """Close the port, and cut every connection."""
        if self.listener:
            shut(self.listener)
            self.accepting.join()
            self.listener.close()
            self.listener = None
        self.cut()

    def cut(self):
        for pipe in list(self.pipes):
            pipe.cut()

    def black_hole(self):
        """Accept, and let nothing through either way."""
        self.switch(SWALLOW)

    def mute(self):
        """Let requests through, and no reply."""
        self.switch(MUTE)

    def hold(self):
        """Keep what clients send until `deliver`, even if they close meanwhile."""
        self.switch(HOLD)

    @property
    def held(self):
        """What clients have sent into `hold` or `black_hole`."""
        return b"".join(pipe.held for pipe in list(self.pipes))

    def deliver(self):
        """Heal, send what was held, and wait for the server to answer it or, if the client has left, to close."""
        self.heal()
        for pipe in list(self.pipes):
            if pipe.mode == HOLD:
                pipe.deliver()

    def cut_after(self, marker=b""):
        """Forward the next bytes that contain `marker`, and cut that connection in place of the server's reply."""
        with self.lock:
            self.markers.append(marker)

    def heal(self):
        """Let new connections through. Those that lost bytes are cut, and those that are held stay so."""
        with self.lock:
            self.mode = PASS
        for pipe in list(self.pipes):
            if pipe.mode in (MUTE, SWALLOW):
                pipe.cut()
        self.listen()

    def listen(self):
        if not self.listener:
            self.listener = socket.create_server((HOST, self.port), backlog=512)
            self.accepting = threading.Thread(target=self.accept_all, daemon=True)
            self.accepting.start()

    def switch(self, mode):
        with self.lock:
            self.mode = mode
            for pipe in list(self.pipes):
                pipe.mode = mode
        self.listen()

    def dooms(self, data):
        with self.lock:
            return bool(self.markers) and self.markers[0] in data and self.markers.pop(0) is not None

    def accept_all(self):
        with contextlib.suppress(OSError):
            while True:
                self.connect(self.listener.accept()[0])

    def connect(self, client):
        self.accepted += 1
        try:
            server = socket.create_connection((HOST, self.server.port))
        except OSError:
            client.close()
            return
        with self.lock:
            pipe = Pipe(self, client, server)
            self.pipes.add(pipe)
        threading.Thread(target=pipe.run, daemon=True).start()
