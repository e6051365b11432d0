"""Letting a fetched JDK reach Maven through a proxy that this computer trusts."""

import ssl
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.files import atomic_path
from etprof._build.toolchain.process import run_tool


def add_trusted_authorities(java: Path, store: Path) -> None:
    """Add the certificate authorities that Python trusts to a Java trust store."""
    authorities = ssl.create_default_context().get_ca_certs(binary_form=True)
    # Written anew, since the store is a hard link into conda's package cache.
    with TemporaryDirectory() as folder, atomic_path(store) as enlarged:
        bundle = Path(folder, "authorities.pem")
        bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, authorities)))
        program = Path(__file__).with_name("AddAuthorities.java")
        command = [java, program, store, bundle, enlarged]
        run_tool("Giving the JDK this computer's certificate authorities", command)
