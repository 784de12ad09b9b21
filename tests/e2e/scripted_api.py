"""An API that records its calls, and answers as a test tells it to."""

import contextlib
import json
import socket
import threading
import traceback
import uuid

from wire import HOST, LAST_CHUNK, PATIENCE, Link, chunk, head, pairs


class Call:
    """One request as the API received it."""

    def __init__(self, link):
        self.link = link
        line, self.headers = link.read_head()
        self.method, self.path, _ = line.split(" ")
        self.body = None
        self.last = False

    def read_body(self):
        self.body = self.link.read_body(self.headers)

    def begin(self, status, headers=()):
        self.link.send(head(f"HTTP/1.1 {status} X", headers))

    def reply(self, status=201, body=None, headers=()):
        """Answer; by default with a body that differs at every execution. A list is sent in chunks."""
        headers = pairs(headers)
        if body is None:
            body = json.dumps({"id": str(uuid.uuid4())}).encode()
            headers.insert(0, ("Content-Type", "application/json"))
        if isinstance(body, list):
            headers.append(("Transfer-Encoding", "chunked"))
            body = b"".join(map(chunk, body)) + LAST_CHUNK
        elif status != 204:
            headers.append(("Content-Length", len(body)))
        bodiless = self.method == "HEAD" or status in (204, 304)
        self.link.send(head(f"HTTP/1.1 {status} X", headers) + (b"" if bodiless else body))

    def hang_up(self):
        self.last = True

    def reset(self):
        self.link.reset()
        self.hang_up()


class Api:
    """`script` answers each call. With `reads_first` off, it is run before the body is read."""

    def __init__(self, port=0, host=HOST, tls=None):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.listener = socket.create_server((host, port), family=family, backlog=512)
        self.port = self.listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"
        self.tls = tls
        self.calls = []
        self.script = Call.reply
        self.reads_first = True
        self.gate = threading.Event()
        self.links = set()
        self.errors = []
        self.accepting = threading.Thread(target=self.accept_all, daemon=True)
        self.accepting.start()

    @property
    def runs(self):
        return len(self.calls)

    def answer(self, status=201, body=None, headers=()):
        self.script = lambda call: call.reply(status, body, headers)

    def answer_raw(self, data):
        """Send these bytes, and hang up."""
        self.script = lambda call: (call.link.send(data), call.hang_up())

    def wait(self):
        self.gate.wait(PATIENCE)

    def hold(self):
        """Keep the present script's answers back until `gate` is set."""
        script = self.script
        self.script = lambda call: (self.wait(), script(call))

    def accept_all(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=(self.listener.accept()[0],), daemon=True).start()

    def serve(self, connection):
        link = None
        try:
            link = Link(self.tls.wrap_socket(connection, server_side=True) if self.tls else connection)
            self.links.add(link)
            while not self.serve_call(link).last:
                pass
        except OSError:
            pass
        except Exception:
            self.errors.append(traceback.format_exc())
        finally:
            (link or connection).close()
            self.links.discard(link)

    def serve_call(self, link):
        call = Call(link)
        if self.reads_first:
            call.read_body()
        script = self.script  # Taken first, so that a test may replace it as soon as it sees the call.
        self.calls.append(call)
        script(call)
        return call

    def close_connections(self):
        for link in list(self.links):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(link.socket, socket.SHUT_RDWR)

    def stop(self):
        self.gate.set()
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.accepting.join()
        self.listener.close()
        self.close_connections()
