"""Class paths and command lines for the servers that run on a JVM.

Each folder java/<name> holds a pom.xml that lists dependencies, and any .java files of our own.
What Maven resolves and javac compiles is cached by content, and is safe to ask for concurrently.
The JDK is the system's, or with `java8` conda-forge's Java 8.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from xml.sax.saxutils import escape

from .process import Server, run, wait_until

PROJECTS = Path(__file__).parent / "java"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hcatsync-tests"
# A log4j2.properties that prints warnings and errors.
LOGGING = """\
appender.out.type = Console
appender.out.name = out
appender.out.target = SYSTEM_ERR
appender.out.layout.type = PatternLayout
appender.out.layout.pattern = %d %p %c{1}: %m%n
rootLogger.level = WARN
rootLogger.appenderRef.out.ref = out
"""

_BUILD_CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
_OPENED = """java.io java.lang java.lang.invoke java.lang.reflect java.net java.nio java.util
    java.util.concurrent java.util.concurrent.atomic java.util.regex sun.nio.ch sun.util.calendar"""
_FLAGS = [
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-PrintWarnings",
    "-Djava.net.preferIPv4Stack=true",
    "-Dfile.encoding=UTF-8",
]
_QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
_OPEN_MODULES = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED.split()]


def cached(label: str, key: bytes, build: Callable[[Path], object]) -> Path:
    """The cache's folder for `label` and `key`, which `build(folder)` fills the first time."""
    folder = CACHE / f"{label}-{hashlib.sha256(key).hexdigest()[:16]}"
    complete = folder / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            complete.touch()
    return folder


def conda_package(package: str) -> Path:
    """The bin folder of conda-forge's `package`, given as name=version, which micromamba installs."""

    def install(folder: Path) -> None:
        channel = ["--override-channels", "-c", "conda-forge"]
        run(["micromamba", "create", "-q", "-y", "-p", folder / "prefix", *channel, package])

    return cached(package.partition("=")[0], package.encode(), install) / "prefix/bin"


def _tool(name: str, java8: bool) -> str:
    return str(conda_package("openjdk=8") / name) if java8 else name


def artifacts(name: str) -> list[Path]:
    """The files that java/<name>/pom.xml depends on, in Maven's order."""
    pom = PROJECTS / name / "pom.xml"

    def resolve(folder: Path) -> None:
        shutil.copy(pom, folder)
        run(["mvn", "-B", "-q", _BUILD_CLASSPATH, "-Dmdep.outputFile=classpath"], cwd=folder)

    def listed() -> list[Path]:
        listing = cached(f"{name}-jars", pom.read_bytes(), resolve) / "classpath"
        return [Path(entry) for entry in listing.read_text().split(":")]

    if not all(path.exists() for path in listed()):  # Maven's own repository was emptied.
        resolve(cached(f"{name}-jars", pom.read_bytes(), resolve))
    return listed()


def distribution(name: str) -> Path:
    """The top folder of the one .tar.gz that java/<name>/pom.xml depends on, unpacked."""
    (archive,) = (path for path in artifacts(name) if path.name.endswith(".tar.gz"))

    def unpack(folder: Path) -> None:
        run(["tar", "-xzf", archive, "--strip-components=1", "-C", folder])

    return cached(f"{name}-home", archive.name.encode(), unpack)


def classpath(name: str, *shared: str, more_jars: Iterable[Path] = (), java8: bool = False) -> str:
    """The jars of java/<name>, after the compiled .java files of that folder and of each java/<shared>."""
    jars = ":".join(str(path) for path in (*more_jars, *artifacts(name)) if path.suffix == ".jar")
    sources = [source for folder in (name, *shared) for source in sorted((PROJECTS / folder).glob("*.java"))]
    if not sources:
        return jars

    def compile_into(folder: Path) -> None:
        javac = [_tool("javac", java8), "-J-XX:TieredStopAtLevel=1", "-proc:none"]
        run([*javac, "-cp", jars, "-d", folder, *sources])

    key = jars.encode() + b"".join(source.read_bytes() for source in sources)
    return f"{cached(f'{name}-classes', key, compile_into)}:{jars}"


def java_command(
    class_path: str,
    main: str,
    *arguments: object,
    heap: str = "512m",
    properties: Mapping[str, object] | None = None,
    java8: bool = False,
    full_speed: bool = False,
) -> list[str]:
    """The command line of a small JVM that starts quickly.

    With `full_speed` it has the optimizing compiler, the collector of most throughput, and all its heap
    from the start.
    """
    flags = [*_FLAGS, f"-Xmx{heap}", *([] if java8 else _OPEN_MODULES)]
    flags += ["-XX:+UseParallelGC", f"-Xms{heap}"] if full_speed else _QUICK_START
    defines = [f"-D{key}={value}" for key, value in (properties or {}).items()]
    return [_tool("java", java8), *flags, *defines, "-cp", class_path, main, *map(str, arguments)]


def write_whole(path: Path, text: str) -> None:
    """No reader sees a part of it. Clients read a server's files while it restarts and writes them anew."""
    draft = path.with_name(f"{path.name}.new")
    draft.write_text(text)
    draft.replace(path)


def write_site_xml(path: Path, settings: Mapping[str, object]) -> None:
    """Write settings as a Hadoop configuration file, such as core-site.xml."""
    rows = []
    for key, value in settings.items():
        text = str(value).lower() if isinstance(value, bool) else escape(str(value))
        rows.append(f"  <property><name>{key}</name><value>{text}</value></property>\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, f"<configuration>\n{''.join(rows)}</configuration>\n")


class JavaServer(Server):
    """A server whose main class also takes requests from the tests (see java/common/Requests.java)."""

    def request(self, verb: str, argument: object = "") -> None:
        reply = self.folder / "reply"
        write_whole(self.folder / "request", f"{verb} {argument}")
        wait_until(reply.exists, f"{self.name} to answer '{verb}'", self.start_timeout)
        failure = reply.read_text()
        reply.unlink()
        if failure:
            raise RuntimeError(f"{self.name} failed at '{verb} {argument}': {failure}")
