"""An index's files in an S3 bucket. Conditional writes stand in for a lock."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from witbox_registry.errors import Unavailable, WitboxError
from witbox_registry.indexes.storage import AccessDenied, Storage, too_large

try:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import (
        BotoCoreError,
        ClientError,
        FlexibleChecksumError,
        HTTPClientError,
        IncompleteReadError,
        NoCredentialsError,
    )
except ImportError:
    raise WitboxError(
        'An index in S3 needs the s3 extra. In a checkout of witbox, run `pip install ".[s3]"`.'
    ) from None

_ATTEMPTS = 5
_CONNECTIONS = 40
_PROBE = ".probe"
_UNHELD_TAG = f'"{"0" * 32}"'


class _Unmet(Exception):
    """A write's condition did not hold."""

    def __init__(self, resent: bool) -> None:
        self.resent = resent
        """If so, an earlier try may have landed unanswered, and be the very reason."""


class S3Storage(Storage):
    """Credentials, the region and the endpoint come from AWS's usual variables and files."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._bucket, _, prefix = location.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._keeps_conditions = False
        self._unquotes_tags = False
        """Some stores hand out an ETag in quotes, and accept it back only without them."""
        config = Config(
            retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
            connect_timeout=10,
            read_timeout=30,
            max_pool_connections=_CONNECTIONS,
        )
        try:
            self._client = boto3.Session().client("s3", config=config)
        except (BotoCoreError, ValueError) as error:
            raise WitboxError(f"Cannot use {location}: {error}. Check your AWS settings.") from None

    def read(self, path: str, limit: int) -> bytes | None:
        with self._explained("read", path):
            found = self._get(path, limit)
        return found[0] if found else None

    def create(self, path: str, data: bytes) -> bool:
        with self._explained("write", path):
            self._require_conditions()
            try:
                self._put(path, data, IfNoneMatch="*")
            except _Unmet as unmet:
                return unmet.resent and self._tag_if_holding(path, data) is not None
        return True

    def swap(self, path: str, old: bytes, new: bytes) -> bool:
        with self._explained("write", path):
            self._require_conditions()
            if (tag := self._tag_if_holding(path, old)) is None:
                return False
            try:
                self._put(path, new, IfMatch=tag.strip('"') if self._unquotes_tags else tag)
            except _Unmet as unmet:
                return unmet.resent and self._tag_if_holding(path, new) is not None
        return True

    def delete(self, path: str) -> None:
        with self._explained("delete", path):
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + path)

    def sizes(self, folder: str) -> dict[str, int]:
        with self._explained("read", f"{folder}/"):
            pages = self._client.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/"
            )
            listed = [entry for page in pages for entry in page.get("Contents", ())]
        return {entry["Key"].removeprefix(self._prefix): entry["Size"] for entry in listed}

    def close(self) -> None:
        self._client.close()

    def _get(self, path: str, limit: int) -> tuple[bytes, str] | None:
        """The content, and its entity tag."""
        attempts_left = _ATTEMPTS
        while found := self._open(path):
            with closing(found["Body"]) as body:
                if found.get("ContentLength", limit + 1) > limit:
                    raise too_large(f"{self._location}/{path}", limit)
                try:
                    return body.read(), found["ETag"]
                except (HTTPClientError, IncompleteReadError, FlexibleChecksumError):
                    attempts_left -= 1  # boto3 retries a request, but not a body that breaks off.
                    if not attempts_left:
                        raise
        return None

    def _open(self, path: str) -> Any:
        try:
            return self._client.get_object(Bucket=self._bucket, Key=self._prefix + path)
        except ClientError as error:
            if _code(error) != "NoSuchKey":
                raise
        return None

    def _tag_if_holding(self, path: str, data: bytes) -> str | None:
        found = self._open(path)
        if found is None:
            return None
        with closing(found["Body"]) as body:
            same = found.get("ContentLength") == len(data) and body.read() == data
        return found["ETag"] if same else None

    def _put(self, path: str, data: bytes, **condition: Any) -> None:
        headers = _headers(path)
        resent = False
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                key = self._prefix + path
                self._client.put_object(Bucket=self._bucket, Key=key, Body=data, **headers, **condition)
                return
            except ClientError as error:
                resent = resent or bool(error.response.get("ResponseMetadata", {}).get("RetryAttempts"))
                if _code(error) in ("PreconditionFailed", "NoSuchKey"):
                    raise _Unmet(resent) from None
                if _code(error) != "ConditionalRequestConflict" or attempt == _ATTEMPTS:
                    raise
            time.sleep(random.uniform(0, 0.05 * 2**attempt))

    def _require_conditions(self) -> None:
        """Some stores that speak S3 ignore conditions, and would silently lose one of two racing releases."""
        if self._keeps_conditions:
            return
        # The first write may be the one that makes the file.
        overwrites = self._probe(IfNoneMatch="*") and self._probe(IfNoneMatch="*")
        if overwrites or self._probe(IfMatch=_UNHELD_TAG):
            raise WitboxError(
                f"The store behind {self._location} ignores conditional writes, so racing publishers would "
                "lose releases. Use one that honours If-Match and If-None-Match, or a folder."
            )
        found = self._get(_PROBE, 0)
        tag = found[1] if found else ""
        if not self._probe(IfMatch=tag):
            self._unquotes_tags = True
            if not self._probe(IfMatch=tag.strip('"')):
                raise WitboxError(
                    f"The store behind {self._location} refuses a write whose If-Match is right, so the "
                    "index could never change. Use one that honours If-Match, or a folder."
                )
        self._keeps_conditions = True

    def _probe(self, **condition: str) -> bool:
        try:
            self._put(_PROBE, b"", **condition)
        except _Unmet:
            return False
        return True

    @contextmanager
    def _explained(self, verb: str, path: str) -> Iterator[None]:
        failure = f"Cannot {verb} {self._location}/{path}"
        try:
            yield
        except NoCredentialsError:
            raise WitboxError(
                f"{failure}: there are no AWS credentials. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY. To read a public bucket, add it by its https URL."
            ) from None
        except ClientError as error:
            if _code(error) == "NoSuchBucket":
                raise WitboxError(
                    f"There is no bucket {self._bucket}. Create it, or check its name."
                ) from None
            if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode") == 403:
                actions = (
                    "s3:GetObject and s3:ListBucket" if verb == "read" else "s3:PutObject and s3:DeleteObject"
                )
                raise AccessDenied(
                    f"{failure}: {_code(error)}. Check your AWS credentials, and that they allow {actions}."
                ) from None
            raise Unavailable(f"{failure}: {error}") from None
        except BotoCoreError as error:
            raise Unavailable(f"{failure}: {str(error).rstrip('.')}. Check your AWS settings.") from None


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))


def _headers(path: str) -> dict[str, Any]:
    """What a web server or a CDN in front of the bucket should say of the file."""
    return {
        "ContentType": "application/json" if path.endswith(".json") else "application/octet-stream",
        "CacheControl": "no-cache" if path.endswith("timestamp.json") else "max-age=31536000, immutable",
    }
