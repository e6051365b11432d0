"""The parts of a manifest that the stand-ins act on."""

import re
import subprocess
from xml.etree import ElementTree


def from_text(text):
    elements = [
        (node.tag, {name.rpartition("}")[2]: value for name, value in node.attrib.items()})
        for node in ElementTree.fromstring(text).iter()
    ]
    return _summarise(elements)


def from_apk(aapt, apk):
    dump = subprocess.check_output([aapt, "dump", "xmltree", apk, "AndroidManifest.xml"], text=True)
    elements = []
    for line in dump.splitlines():
        if element := re.match(r" *E: ([\w-]+)", line):
            elements.append((element[1], {}))
        elif text := re.match(r' *A: (?:android:)?(\w+)(?:\(\w+\))?="(.*?)"', line):
            elements[-1][1][text[1]] = text[2]
        elif flag := re.match(r" *A: android:(\w+)\(\w+\)=\(type 0x12\)(\w+)", line):
            elements[-1][1][flag[1]] = "true" if int(flag[2], 16) else "false"
    return _summarise(elements)


def _summarise(elements):
    def named(wanted):
        return [attributes for tag, attributes in elements if tag == wanted]

    return {
        "package": named("manifest")[0]["package"],
        "debuggable": named("application")[0].get("debuggable") == "true",
        "instrumentations": named("instrumentation"),
        "providers": named("provider"),
    }
