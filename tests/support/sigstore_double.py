"""A certificate authority, a transparency log and a CI token service, in one server on loopback."""

import hashlib
import json
import struct
import time
from base64 import b64decode, b64encode
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import jwt
from cryptography import x509
from cryptography.hazmat import asn1
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, ExtensionOID, NameOID

from support.loopback import serving

ISSUER = "https://ci.example.test"
REPOSITORY = "https://ci.example.test/acme/tools"
WORKFLOW = "https://ci.example.test/acme/tools/release.yml@refs/heads/main"

_ISSUER_EXTENSION = x509.ObjectIdentifier("1.3.6.1.4.1.57264.1.1")
_AUTHORITY = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "test authority")])
_ALWAYS = {"start": "2020-01-01T00:00:00Z"}


def workflow_token(ref, repository=REPOSITORY, path=".ci/release.yml", reusable=None):
    """As GitHub's: the identity is that of the workflow that signs, which may be a `reusable` one."""
    started = f"{repository}/{path}@{ref}"
    return identity_token(reusable or started, extensions={12: repository, 14: ref, 18: started})


def identity_token(identity=WORKFLOW, issuer=ISSUER, extensions=None):
    """As from a CI service, the subject is not the identity that ends up in the certificate."""
    now = int(time.time())
    claims = {
        "iss": issuer,
        "sub": "job:1",
        "workflow": identity,
        "extensions": extensions or {},
        "aud": "sigstore",
        "iat": now,
        "exp": now + 600,
    }
    return jwt.encode(claims, "a secret that only this double knows", algorithm="HS256")


class Sigstore:
    def __init__(self, url):
        self.url = url
        self.entries = 0
        self._authority_key, self._log_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self._log_id = hashlib.sha256(_der(self._log_key)).digest()
        self._authority = (
            _certificate(_AUTHORITY, self._authority_key.public_key(), certifies=True)
            .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
            .sign(self._authority_key, hashes.SHA256())
        )

    def trust_config(self):
        log_key = {"rawBytes": _text(_der(self._log_key)), "keyDetails": "PKIX_ECDSA_P256_SHA_256"}
        log = {
            "baseUrl": self.url,
            "hashAlgorithm": "SHA2_256",
            "publicKey": {**log_key, "validFor": _ALWAYS},
            "logId": {"keyId": _text(self._log_id)},
        }
        authority = {
            "subject": {"organization": "test", "commonName": "test authority"},
            "uri": self.url,
            "certChain": {"certificates": [{"rawBytes": _text(self._authority.public_bytes(Encoding.DER))}]},
            "validFor": _ALWAYS,
        }
        service = {"url": self.url, "majorApiVersion": 1, "validFor": _ALWAYS, "operator": "test"}
        return {
            "mediaType": "application/vnd.dev.sigstore.clienttrustconfig.v0.1+json",
            "trustedRoot": {
                "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
                "tlogs": [log],
                "ctlogs": [log],
                "certificateAuthorities": [authority],
                "timestampAuthorities": [],
            },
            "signingConfig": {
                "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
                "caUrls": [service],
                "rekorTlogUrls": [service],
                "rekorTlogConfig": {"selector": "ANY"},
                "tsaConfig": {"selector": "ANY"},
            },
        }

    def certify(self, request, token):
        claims = jwt.decode(token, options={"verify_signature": False})
        key = x509.load_pem_x509_csr(b64decode(request["certificateSigningRequest"])).public_key()
        name = x509.RFC822Name if "://" not in claims["workflow"] else x509.UniformResourceIdentifier
        authority_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._authority_key.public_key())
        draft = (
            _certificate(x509.Name([]), key, certifies=False)
            .add_extension(x509.SubjectAlternativeName([name(claims["workflow"])]), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CODE_SIGNING]), critical=False)
            .add_extension(authority_id, critical=False)
            .add_extension(
                x509.UnrecognizedExtension(_ISSUER_EXTENSION, claims["iss"].encode()), critical=False
            )
        )
        for number, text in claims["extensions"].items():
            oid = x509.ObjectIdentifier(f"1.3.6.1.4.1.57264.1.{number}")
            draft = draft.add_extension(
                x509.UnrecognizedExtension(oid, asn1.encode_der(text)), critical=False
            )
        proof = self._certificate_timestamp(draft.sign(self._authority_key, hashes.SHA256()))
        leaf = draft.add_extension(proof, critical=False).sign(self._authority_key, hashes.SHA256())
        chain = [each.public_bytes(Encoding.PEM).decode() for each in (leaf, self._authority)]
        return {"signedCertificateEmbeddedSct": {"chain": {"certificates": chain}}}

    def _certificate_timestamp(self, precertificate):
        """RFC 6962, section 3.2: the log's promise to publish the certificate."""
        body, when = precertificate.tbs_certificate_bytes, struct.pack("!Q", int(time.time()) * 1000)
        entry = hashlib.sha256(_der(self._authority_key)).digest() + len(body).to_bytes(3) + body
        signature = self._sign(b"\0\0" + when + b"\0\1" + entry + b"\0\0")
        listed = _sized(_sized(b"\0" + self._log_id + when + b"\0\0\4\3" + _sized(signature)))
        octet_string = b"\4" + (b"\x81" if len(listed) > 127 else b"") + bytes([len(listed)]) + listed
        return x509.UnrecognizedExtension(ExtensionOID.PRECERT_SIGNED_CERTIFICATE_TIMESTAMPS, octet_string)

    def log(self, request):
        """Each entry gets a tree to itself, so its proof of inclusion is empty."""
        proposed = request["spec"]["proposedContent"]
        envelope = json.loads(proposed["envelope"])
        spec = {
            "envelopeHash": _hash(proposed["envelope"].encode()),
            "payloadHash": _hash(b64decode(envelope["payload"])),
            "signatures": [
                {"signature": envelope["signatures"][0]["sig"], "verifier": proposed["verifiers"][0]}
            ],
        }
        return self._logged("dsse", spec)

    def cosign_annotations(self, payload, token):
        """What cosign 2 writes on a signature's layer when it signs with no key."""
        key = ec.generate_private_key(ec.SECP256R1())
        request = x509.CertificateSigningRequestBuilder(x509.Name([])).sign(key, hashes.SHA256())
        answer = self.certify({"certificateSigningRequest": _text(request.public_bytes(Encoding.PEM))}, token)
        certificate, chain = answer["signedCertificateEmbeddedSct"]["chain"]["certificates"]
        signature = _text(key.sign(payload, ec.ECDSA(hashes.SHA256())))
        signed = {"content": signature, "publicKey": {"content": _text(certificate.encode())}}
        (entry,) = self._logged(
            "hashedrekord", {"data": {"hash": _hash(payload)}, "signature": signed}
        ).values()
        receipt = {
            "SignedEntryTimestamp": entry.pop("verification")["signedEntryTimestamp"],
            "Payload": entry,
        }
        return {
            "dev.cosignproject.cosign/signature": signature,
            "dev.sigstore.cosign/bundle": json.dumps(receipt),
            "dev.sigstore.cosign/certificate": certificate,
            "dev.sigstore.cosign/chain": chain,
        }

    def _logged(self, kind, spec):
        self.entries += 1
        body = _canonical({"apiVersion": "0.0.1", "kind": kind, "spec": spec})
        entry = {
            "body": _text(body),
            "integratedTime": int(time.time()),
            "logID": self._log_id.hex(),
            "logIndex": 0,
        }
        root = hashlib.sha256(b"\0" + body).digest()
        note = f"test log\n1\n{_text(root)}\n"
        checkpoint = f"{note}\n\u2014 test {_text(self._log_id[:4] + self._sign(note.encode()))}\n"
        proof = {"logIndex": 0, "treeSize": 1, "rootHash": root.hex(), "hashes": [], "checkpoint": checkpoint}
        verification = {"inclusionProof": proof, "signedEntryTimestamp": _text(self._sign(_canonical(entry)))}
        return {root.hex(): {**entry, "verification": verification}}

    def _sign(self, data):
        return self._log_key.sign(data, ec.ECDSA(hashes.SHA256()))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply({"value": identity_token()})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/api/v2/signingCert"):
            self._reply(self.server.sigstore.certify(request, self.headers["Authorization"].split()[1]))
        else:
            self._reply(self.server.sigstore.log(request))

    def _reply(self, value):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def sigstore_double():
    with serving(_Handler) as server:
        server.sigstore = Sigstore(server.url)
        yield server.sigstore


def _certificate(subject, key, certifies):
    now = datetime.now(UTC)
    unused = dict.fromkeys(
        ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement"), False
    )
    usage = x509.KeyUsage(
        digital_signature=not certifies,
        key_cert_sign=certifies,
        crl_sign=certifies,
        encipher_only=False,
        decipher_only=False,
        **unused,
    )
    builder = x509.CertificateBuilder(
        _AUTHORITY,
        subject,
        key,
        x509.random_serial_number(),
        now - timedelta(minutes=1),
        now + timedelta(minutes=10),
    )
    return builder.add_extension(usage, critical=True).add_extension(
        x509.SubjectKeyIdentifier.from_public_key(key), critical=False
    )


def _der(private_key):
    return private_key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)


def _text(data):
    return b64encode(data).decode()


def _sized(data):
    return len(data).to_bytes(2) + data


def _hash(data):
    return {"algorithm": "sha256", "value": hashlib.sha256(data).hexdigest()}


def _canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
