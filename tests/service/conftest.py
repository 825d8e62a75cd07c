import datetime
import ipaddress

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa


@pytest.fixture
def certificate(tmp_path):
    """Writes NAME.pem, which signs itself, and NAME_key.pem."""

    def write(name, uri="urn:fuzzycore"):
        key, now = rsa.generate_private_key(65537, 2048), datetime.datetime.now(datetime.UTC)
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        names = [
            x509.UniformResourceIdentifier(uri),
            x509.IPAddress(ipaddress.ip_address("127.0.0.1")),
        ]
        day = datetime.timedelta(1)
        builder = x509.CertificateBuilder(
            subject, subject, key.public_key(), 1, now - day, now + day
        )
        signed = builder.add_extension(x509.SubjectAlternativeName(names), False).sign(
            key, hashes.SHA256()
        )
        pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        (tmp_path / f"{name}.pem").write_bytes(signed.public_bytes(pem))
        (tmp_path / f"{name}_key.pem").write_bytes(
            key.private_bytes(pem, form, serialization.NoEncryption())
        )
        return tmp_path / f"{name}.pem", tmp_path / f"{name}_key.pem"

    return write
