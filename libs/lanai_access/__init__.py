"""Authentication and roles."""

import secrets

SECRET_PREFIX = "lanai_"


def new_secret() -> str:
    return SECRET_PREFIX + secrets.token_urlsafe(32)
