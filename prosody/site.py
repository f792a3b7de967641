"""The folder that a server runs from: its certificates and accounts. Prosody and the built-in server both read it."""

import hashlib
import hmac
import re
import secrets
from pathlib import Path

DOMAIN = "skerry"
# Characters that Prosody keeps as they are in a file's name.
ACCOUNT_NAME = re.compile(r"[a-z0-9]{1,40}")
# Passwords are 192 random bits, so stretching adds nothing. This is the least that SCRAM allows.
_ITERATIONS = 4096


class Site:
    def __init__(self, path: Path):
        """Makes the folder, readable by its owner alone, and its certificates, unless they are there."""
        self.path = path.resolve()
        self.certificate, self.key = self.path / "server.crt", self.path / "server.key"
        self._authority = self.path / "authority.pem"
        self._accounts = self.path / "data" / DOMAIN / "accounts"
        self.path.mkdir(mode=0o700, exist_ok=True)
        self._accounts.mkdir(parents=True, exist_ok=True)
        if not self._authority.exists():
            from .certificates import issue

            authority, certificate, key = issue(DOMAIN)
            self.key.touch(mode=0o600)
            self.key.write_bytes(key)
            self.certificate.write_bytes(certificate)
            self._authority.write_bytes(authority)

    @property
    def authority(self) -> str:
        """The PEM certificate against which clients verify the server."""
        return self._authority.read_text()

    def add_account(self, name: str) -> str:
        """Returns its password. Written as `prosodyctl` would, which is slow and takes it as an argument."""
        password, salt = secrets.token_urlsafe(24), secrets.token_hex(16)
        fields = {"salt": salt, **_scram_keys(password, salt)}
        lines = "".join(f'\t["{field}"] = "{value}";\n' for field, value in fields.items())
        self._file(name).write_text(f'return {{\n{lines}\t["iteration_count"] = {_ITERATIONS};\n}};\n')
        return password

    def remove_account(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def has_account(self, name: str) -> bool:
        return bool(ACCOUNT_NAME.fullmatch(name)) and self._file(name).exists()

    def accepts(self, name: str, password: str) -> bool:
        if not self.has_account(name):
            return False
        fields = dict(re.findall(r'\["(\w+)"\] = "(\w+)"', self._file(name).read_text()))
        return hmac.compare_digest(_scram_keys(password, fields["salt"])["stored_key"], fields["stored_key"])

    def _file(self, name: str) -> Path:
        if not ACCOUNT_NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot name an account.")
        return self._accounts / f"{name}.dat"


def _scram_keys(password: str, salt: str) -> dict[str, str]:
    """RFC 5802, with SHA-1."""
    salted = hashlib.pbkdf2_hmac("sha1", password.encode(), salt.encode(), _ITERATIONS)
    return {
        "stored_key": hashlib.sha1(hmac.digest(salted, b"Client Key", "sha1")).hexdigest(),
        "server_key": hmac.digest(salted, b"Server Key", "sha1").hex(),
    }
