"""The library as another project uses it: examples/library, copied out of the checkout."""

import contextlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import wire
from rig import BINARY, new_key, until
from servers import Servers

ROOT = Path(__file__).parents[2]
# What someone who wants only Redis need not have.
OTHERS_BY_PKG_CONFIG = ("rocksdb", "libpq", "libxxhash", "rdkafka", "librabbitmq", "jemalloc", "prometheus-cpp-core")
OTHERS_BY_CMAKE = ("spdlog", "tomlplusplus", "CLI11", "GTest")


def run(*command, succeeds=True, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert (result.returncode == 0) == succeeds, result.stdout[-5000:]
    return result.stdout


@pytest.fixture(scope="module")
def bare_machine(tmp_path_factory):
    """An environment in which pkg-config does not know the other stores' libraries."""
    known = tmp_path_factory.mktemp("pkgconfig")
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        for path in Path(folder).glob("*.pc"):
            if path.stem not in OTHERS_BY_PKG_CONFIG:
                with contextlib.suppress(FileExistsError):
                    (known / path.name).symlink_to(path)
    return os.environ | {"PKG_CONFIG_LIBDIR": str(known)}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """It is moved after it is installed, as a package's files are."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BINARY.parent, "--component", "library", "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "prefix")


def configure(project, *options, env=None, **expected):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in OTHERS_BY_CMAKE]
    tools = ["-GNinja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"]
    return run("cmake", "-S", project, "-B", project / "build", *tools, *hidden, *options, env=env, **expected)


def build(project):
    # Paths differ from run to run, and are to make no difference to the cache.
    cache = {"CCACHE_BASEDIR": str(project.parent), "CCACHE_NOHASHDIR": "1"}
    cores = len(os.sched_getaffinity(0))
    run("cmake", "--build", project / "build", "--parallel", str(cores), env=os.environ | cache)


@contextlib.contextmanager
def reserved_port():
    """cpp-httplib binds with SO_REUSEPORT, and so cannot take a `free_port`."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.bind((wire.HOST, 0))
        yield holder.getsockname()[1]


def check_example(project, *options, env):
    shutil.copytree(ROOT / "examples/library", project)
    configure(project, *options, env=env)
    build(project)
    program, key = project / "build/orders", new_key()
    assert not any(name in run("ldd", program) for name in ("rocksdb", "libpq", "kafka", "rabbitmq", "jemalloc"))

    def post():
        with (
            contextlib.suppress(ConnectionRefusedError),
            wire.Link(socket.create_connection((wire.HOST, port))) as link,
        ):
            return link.ask(wire.post(key, path="/orders"))

    with (
        reserved_port() as port,
        Servers() as servers,
        subprocess.Popen([program, str(port), servers.redis().url]) as server,
    ):
        try:
            replies = [until(post), post()]
        finally:
            server.kill()
    assert [(reply.cache, reply.json) for reply in replies] == [("MISS", {"order": 1}), ("HIT", {"order": 1})]


def test_find_package(tmp_path, installed, bare_machine):
    check_example(tmp_path / "orders", f"-DCMAKE_PREFIX_PATH={installed}", env=bare_machine)


def test_fetch_content(tmp_path, bare_machine):
    # A repository of the files as they are now, committed or not.
    origin = tmp_path / "origin"
    origin.mkdir()
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    for folder in ("cmake", "include", "src"):
        shutil.copytree(ROOT / folder, origin / folder)
    git = ["git", "-C", origin, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=All")
    quickly = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    check_example(tmp_path / "orders", f"-DSEMEL_GIT={origin.as_uri()}", *quickly, env=bare_machine)


def write_project(project, store, statement):
    project.mkdir()
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user LANGUAGES CXX)
        find_package(semel REQUIRED COMPONENTS {store})
        add_executable(user main.cpp)
        target_link_libraries(user PRIVATE semel::{store})
    """)
    (project / "main.cpp").write_text(f"#include <semel/postgres.hpp>\nint main(int, char** words) {{ {statement}; }}")


@pytest.mark.parametrize("store", ["memory", "embedded", "postgres"])
def test_each_other_component_links_and_runs(tmp_path, installed, store):
    opening = f"semel::{store}_store({'' if store == 'memory' else 'words[1]'})"
    running = 'run({"scope", "key"}, [](auto) { return "value"; })'
    write_project(tmp_path / "user", store, f"return !semel::Guard({opening}).{running}.done()")
    configure(tmp_path / "user", f"-DCMAKE_PREFIX_PATH={installed}")
    build(tmp_path / "user")
    with Servers() as servers:
        run(tmp_path / "user/build/user", servers.postgres().url if store == "postgres" else tmp_path / "data")


@pytest.mark.parametrize(("store", "cause"), [("embedded", "files of: rocksdb"), ("mysql", "is not installed")])
def test_a_component_that_cannot_be_had_says_why(tmp_path, installed, bare_machine, store, cause):
    write_project(tmp_path / "user", store, "")
    said = configure(tmp_path / "user", f"-DCMAKE_PREFIX_PATH={installed}", env=bare_machine, succeeds=False)
    assert cause in " ".join(said.split())


def test_the_basic_headers_need_only_the_standard_library(installed):
    used = run("g++", "-std=c++20", "-M", f"-I{installed}/include", "-xc++", installed / "include/semel/postgres.hpp")
    assert not any(name in used for name in ("boost", "fmt/", "rocksdb", "openssl", "libpq"))
