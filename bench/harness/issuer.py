"""An OAuth issuer on loopback, which serves its keys and signs tokens."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from .settings import Json

AUDIENCE = "http://127.0.0.1/mcp"


@contextmanager
def issuer(claims: Json) -> Iterator[tuple[Json, dict[str, str]]]:
    """The settings for `[auth.oauth]`, and a token for each algorithm."""
    keys: dict[str, Any] = {
        "RS256": rsa.generate_private_key(65537, 2048),
        "ES256": ec.generate_private_key(ec.SECP256R1()),
        "EdDSA": ed25519.Ed25519PrivateKey.generate(),
    }
    public = [
        jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), as_dict=True) | {"kid": name, "alg": name}
        for name, key in keys.items()
    ]

    class Keys(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": public}).encode())

    with HTTPServer(("127.0.0.1", 0), Keys) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        claims = claims | {"iss": url, "aud": AUDIENCE, "exp": int(time.time()) + 3600}
        tokens = {name: jwt.encode(claims, key, name, {"kid": name}) for name, key in keys.items()}
        yield {"issuer": url, "resource": AUDIENCE, "jwks_uri": f"{url}/keys"}, tokens
        server.shutdown()
