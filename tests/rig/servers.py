"""Real servers for the remote tier, each on a loopback port of its own."""

import hashlib
import hmac
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from xml.etree import ElementTree

from rig.kiln import ROOT, wait_until

FETCHED = ROOT / ".deps"
FOLDERS = [FETCHED / "servers/usr/bin", FETCHED / "servers/usr/sbin", FETCHED / "minio/bin"]
LOOPBACK = "127.0.0.1"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def find_program(name):
    found = shutil.which(name, path=os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]]))
    assert found, f"{name} is missing: 'make test' or 'make test-s3' fetches it"
    return found


def reserve_port():
    """Binds a port without listening. No other test gets the port, but a server can use it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((LOOPBACK, 0))
    return holder


def make_certificate(folder, address=LOOPBACK):
    """Makes a self-signed certificate, and returns its path and the path of its key."""
    paths = folder / f"{address}.crt", folder / f"{address}.key"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kiln"
    names = ["-addext", f"subjectAltName=IP:{address}", "-out", paths[0], "-keyout", paths[1]]
    subprocess.run(["openssl", *options.split(), *names], check=True, capture_output=True)
    return paths


class Server:
    """A server process. A subclass sets `variables`, which make a Kiln use the server."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.reservation = reserve_port()
        self.port = self.reservation.getsockname()[1]
        self.address = f"{LOOPBACK}:{self.port}"
        self.command = []
        self.environment = {
            "LD_LIBRARY_PATH": ":".join(map(str, FETCHED.glob("servers/usr/lib/*-linux-*")))
        }

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                [find_program(self.command[0]), *map(str, self.command[1:])],
                cwd=self.folder,
                env=self.environment,
                stdout=output,
                stderr=output,
            )
        wait_until(lambda: self.process.poll() is not None or self.is_ready(), "the server is up")
        assert self.process.poll() is None, log.read_text()
        return self

    def is_ready(self):
        with suppress(OSError), socket.create_connection((LOOPBACK, self.port)):
            return True
        return False

    def freeze(self):
        """Pauses the server, which then accepts connections but answers nothing."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.kill()
        self.reservation.close()


class Redis(Server):
    def __init__(self, folder, *options, certificate=None, client_authority=None):
        """Given `client_authority`, Redis keeps its default of asking for a certificate."""
        super().__init__(folder)
        ports = ["--port", self.port]
        if certificate:
            ports = ["--port", 0, "--tls-port", self.port]
            ports += ["--tls-cert-file", certificate[0], "--tls-key-file", certificate[1]]
            if client_authority:
                ports += ["--tls-ca-cert-file", client_authority]
            else:
                ports += ["--tls-auth-clients", "no"]
        self.command = ["redis-server", "--bind", LOOPBACK, "--save", "", *ports, *options]
        self.variables = {"KILN_REMOTE": f"{'rediss' if certificate else 'redis'}://{self.address}"}

    def ask(self, *words, last=None):
        """Runs a command by redis-cli, and returns the answer. `last` is a binary last argument."""
        command = [find_program("redis-cli"), "-h", LOOPBACK, "-p", str(self.port)]
        command += [*(["-x"] if last is not None else []), *map(str, words)]
        done = subprocess.run(command, input=last, env=self.environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix(b"\n")

    def names(self, kind=""):
        return self.ask("KEYS", f"kiln1-{kind}*").decode().split()

    def read(self, name):
        return self.ask("GET", name)

    def write(self, name, value):
        self.ask("SET", name, last=value)


class Nginx(Server):
    CONFIGURATION = """
        daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log access.log; client_body_temp_path tmp; proxy_temp_path tmp;
            fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
            server {{ listen {listen}; root data; {directives} }}
        }}"""

    def __init__(
        self, folder, directives="dav_methods PUT;", certificate=None, client_authority=None
    ):
        super().__init__(folder)
        self.data = folder / "data/kernels"
        self.data.mkdir(parents=True)
        listen = self.address
        if certificate:
            listen += " ssl; ssl_certificate {}; ssl_certificate_key {}".format(*certificate)
        if client_authority:
            listen += f"; ssl_verify_client on; ssl_client_certificate {client_authority}"
        text = self.CONFIGURATION.format(listen=listen, directives=directives)
        (folder / "nginx.conf").write_text(text)
        self.command = ["nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]
        scheme = "https" if certificate else "http"
        self.variables = {"KILN_REMOTE": f"{scheme}://{self.address}/kernels"}

    def names(self, kind=""):
        return [path.name for path in self.data.glob(f"kiln1-{kind}*")]

    def read(self, name):
        return (self.data / name).read_bytes()

    def write(self, name, value):
        (self.data / name).write_bytes(value)


class Minio(Server):
    def __init__(self, folder):
        super().__init__(folder)
        (folder / "data/kernels").mkdir(parents=True)
        self.command = ["minio", "server", "--quiet", "--address", self.address, "data"]
        self.variables = {
            "KILN_REMOTE": "s3://kernels/some/prefix",
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_REGION": "test-region",
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": "s3/secret+hush",
        }
        self.environment = {
            "HOME": str(folder),
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",  # Otherwise MinIO looks for a newer release online.
            "MINIO_SITE_REGION": self.variables["AWS_REGION"],
            "MINIO_ROOT_USER": self.variables["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": self.variables["AWS_SECRET_ACCESS_KEY"],
        }

    def is_ready(self):
        with suppress(OSError), DIRECT.open(f"http://{self.address}/minio/health/cluster"):
            return True
        return False

    def temporary_keys(self):
        """Has the server issue keys with a session token, and returns them as variables."""
        body = b"Action=AssumeRole&Version=2011-06-15"
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{stamp[:8]}/{self.variables['AWS_REGION']}/sts/aws4_request"
        request = f"POST\n/\n\nhost:{self.address}\nx-amz-date:{stamp}\n\nhost;x-amz-date\n"
        request += hashlib.sha256(body).hexdigest()
        digest = hashlib.sha256(request.encode()).hexdigest()
        signature = f"AWS4{self.variables['AWS_SECRET_ACCESS_KEY']}".encode()
        for text in *scope.split("/"), f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{digest}":
            signature = hmac.digest(signature, text.encode(), "sha256")
        authorization = (
            f"AWS4-HMAC-SHA256 Credential={self.variables['AWS_ACCESS_KEY_ID']}/{scope}, "
            f"SignedHeaders=host;x-amz-date, Signature={signature.hex()}"
        )
        headers = {"Authorization": authorization, "x-amz-date": stamp}
        with DIRECT.open(urllib.request.Request(f"http://{self.address}/", body, headers)) as reply:
            keys = ElementTree.parse(reply)
        return {
            "AWS_ACCESS_KEY_ID": keys.findtext(".//{*}AccessKeyId"),
            "AWS_SECRET_ACCESS_KEY": keys.findtext(".//{*}SecretAccessKey"),
            "AWS_SESSION_TOKEN": keys.findtext(".//{*}SessionToken"),
        }
