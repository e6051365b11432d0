import re

from etprof._commands.remote_config.options import KEYS
from support.paths import ROOT


def test_the_manual_lists_every_key_with_its_default():
    manual = (ROOT / "docs" / "production.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+_\w+)` \|[^|]*\| (?:`(\w+)`|\w+) \|", manual, re.MULTILINE)
    assert dict(rows) == {key.key: key.default for key in KEYS.values()}
