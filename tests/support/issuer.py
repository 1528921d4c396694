"""An OIDC issuer on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

AUDIENCE = "lanai"


class Issuer:
    def __init__(self):
        # The path and the authorization header of each request.
        self.requests = []
        self.is_up = True
        self.key_id = 0
        self.rotate()
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                issuer.requests.append((self.path, self.headers["authorization"]))
                self.send_response(200 if issuer.is_up else 503)
                self.end_headers()
                self.wfile.write(json.dumps(issuer.document(self.path)).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.jwks_url = f"{self.url}/keys"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def rotate(self):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.key_id += 1

    def document(self, path):
        if path != "/keys":
            return {"issuer": self.url, "jwks_uri": self.jwks_url}
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return {"keys": [{**public, "kid": str(self.key_id)}]}

    def token(self, sub="ada", key=None, algorithm="ES256", **claims):
        """A claim of None is left out."""
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": sub, "exp": int(time.time()) + 3600, **claims}
        claims = {name: value for name, value in claims.items() if value is not None}
        key = None if algorithm == "none" else key or self.key
        return jwt.encode(claims, key, algorithm, {"kid": str(self.key_id)})
