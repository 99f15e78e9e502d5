"""TLS between gateway and agent."""

import ssl
from pathlib import Path

import grpc

from codesearch.errors import InvalidArgumentError
from codesearch.settings import Settings


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    """The files are read again for each connection, so a renewed certificate needs no restart."""
    certificate, key = settings.grpc_cert_file, settings.grpc_key_file
    if not (certificate or key):
        return None
    if not (certificate and key):
        raise InvalidArgumentError("CODESEARCH_GRPC_CERT_FILE and CODESEARCH_GRPC_KEY_FILE go together")

    def renewed() -> grpc.ServerCertificateConfiguration | None:
        try:
            return _pair(certificate, key)
        except InvalidArgumentError:
            return None  # halfway through a renewal: the last good pair stays

    return grpc.dynamic_ssl_server_credentials(_pair(certificate, key), renewed)  # type: ignore[arg-type]


def channel_credentials(settings: Settings) -> grpc.ChannelCredentials | None:
    if settings.grpc_ca_file is None:
        return None
    try:
        ssl.create_default_context(cafile=settings.grpc_ca_file)
        return grpc.ssl_channel_credentials(settings.grpc_ca_file.read_bytes())
    except OSError as error:
        raise InvalidArgumentError(f"CODESEARCH_GRPC_CA_FILE cannot be used: {error.strerror}") from None


def _pair(certificate: Path, key: Path) -> grpc.ServerCertificateConfiguration:
    try:
        # gRPC would report a bad pair as a port that it cannot listen on.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        return grpc.ssl_server_certificate_configuration([(key.read_bytes(), certificate.read_bytes())])
    except OSError as error:
        raise InvalidArgumentError(
            f"CODESEARCH_GRPC_CERT_FILE and CODESEARCH_GRPC_KEY_FILE cannot be used: {error.strerror}"
        ) from None
