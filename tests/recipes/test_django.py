import os
import subprocess
import sys
from http.cookies import SimpleCookie
from urllib.parse import urlencode

import pytest
from recipes import RECIPES, App
from rig import new_key

pytest.importorskip("django", reason="not installed: Django")

SHOP = [sys.executable, RECIPES / "django/shop.py"]
PASSWORD = new_key()


class Browser:
    def __init__(self, semel):
        self.semel, self.cookies = semel, SimpleCookie()
        self.remember(semel.get("/login"))

    def remember(self, reply):
        for line in reply.headers.get_all("Set-Cookie", []):
            self.cookies.load(line)
        return reply

    def submit(self, path, key=None, **fields):
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items()),
            "X-CSRFToken": self.cookies["csrftoken"].value,
        }
        return self.remember(self.semel.post(key, urlencode(fields).encode(), path, headers))

    def log_in(self):
        assert self.submit("/login", username="ann", password=PASSWORD).status == 302
        return self


@pytest.fixture
def semel(start):
    env = {"SECRET_KEY": new_key(), "DJANGO_SUPERUSER_PASSWORD": PASSWORD}
    with App(*SHOP, "runserver", "--noreload", "127.0.0.1:{port}", **env) as site:
        for words in (["migrate"], ["createsuperuser", "--noinput", "--username=ann", "--email=ann@shop.example"]):
            subprocess.run([*SHOP, *words], cwd=site.folder, env=os.environ | env, check=True)
        yield start("django/semel.toml", site.start())


def test_only_the_order_is_kept(semel):
    browser, key = Browser(semel), new_key()
    assert browser.submit("/orders", key, amount=500).headers["Location"] == "/login?next=/orders"

    invalid = browser.log_in().submit("/orders", key, amount=0)
    assert (invalid.status, invalid.cache, invalid.headers["Idempotency-Outcome"]) == (200, "MISS", None)
    assert b"errorlist" in invalid.body

    for cache in ("MISS", "HIT"):
        placed = browser.submit("/orders", key, amount=500)
        assert (placed.status, placed.cache, placed.headers["Location"]) == (302, cache, "/orders?placed=1")

    assert Browser(semel).log_in().submit("/orders", key, amount=500).problem == (403, "caller-mismatch")
    assert browser.submit("/orders", new_key(), amount=500).headers["Location"] == "/orders?placed=2"
