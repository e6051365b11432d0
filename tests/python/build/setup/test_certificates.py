import subprocess

from etprof._build.toolchain.certificates import add_trusted_authorities
from etprof._build.toolchain.java import jdk_home


def test_a_store_gains_what_python_trusts_and_keeps_its_own(tmp_path, monkeypatch):
    def keytool(store, *flags):
        command = [jdk_home() / "bin" / "keytool", *flags, "-keystore", tmp_path / store]
        return subprocess.check_output([*command, "-storepass", "changeit"], text=True)

    for name in ("public", "company"):
        keytool(name, "-genkeypair", "-keyalg", "EC", "-dname", f"CN={name}", "-ext", "bc:c")
    (tmp_path / "company.pem").write_text(keytool("company", "-exportcert", "-rfc"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))

    add_trusted_authorities(jdk_home() / "bin" / "java", tmp_path / "public")
    listing = keytool("public", "-list", "-v")
    assert "CN=public" in listing
    assert "CN=company" in listing
