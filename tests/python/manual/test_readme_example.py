import json
import subprocess

from etprof._build.host import build_host
from support.paths import MODELS, ROOT
from support.tools import etprof


def test_the_example_profiles_its_second_run_alone(tmp_path):
    classpath = etprof("classpath").stdout.strip()
    source, trace = ROOT / "examples" / "FirstProfile.java", tmp_path / "run.etdump"
    model = MODELS / "convnet_xnnpack.pte"
    subprocess.run([build_host().java, "-cp", classpath, source, model, trace], check=True)
    report = json.loads(etprof("report", trace, "--format", "json").stdout)
    assert report["runs"] == 1
    assert any(row["name"].startswith("Convolution") for row in report["rows"])
