"""The public Java API of the AARs and the host jar, against tests/api/java.txt."""

import re

from etprof._build.gradle import gradle_dir, run_gradle
from support.android_tools import entries, jdk_output_of
from support.api import assert_as_recorded
from support.paths import ROOT

_TYPE = re.compile(
    r"^(?P<modifiers>[a-z ]*?)(?P<kind>class|interface) (?P<name>[\w.$]+)(?P<parents>.*) \{\n"
    r"(?P<members>(?:  .*\n)*)\}",
    re.MULTILINE,
)


def is_api_member(member):
    """One that names an internal type is public only for our other packages."""
    return member != "static {}" and ".internal." not in member


def java_facts(*class_files):
    """Independent facts, a line each, so that a compatible addition removes none."""
    listing = jdk_output_of("javap", "-protected", "-constants", *class_files)
    for found in _TYPE.finditer(listing):
        name, modifiers = found["name"], found["modifiers"].split()
        if "public" not in modifiers:
            continue
        yield f"{name} is a public {found['kind']}"
        parents = re.findall(r"[\w$]+(?:\.[\w$]+)+", re.sub(r"<.*?>", "", found["parents"]))
        yield from (f"{name} is a {parent}" for parent in parents)
        members = [
            re.sub(r"\b(synchronized|native|volatile) ", "", line.strip(" ;"))
            for line in found["members"].splitlines()
        ]
        yield from (f"{name}: {member}" for member in members if is_api_member(member))
        constructible = any(f" {name}(" in member for member in members)
        if found["kind"] == "interface" or (constructible and "final" not in modifiers):
            abstract = sum(" abstract " in member for member in members)
            yield f"{name} can be extended, with {abstract} methods to implement"


def is_api_class(entry):
    """What is public only for our other packages is in `internal`, or hidden from the Javadoc."""
    if not entry.endswith(".class") or "/internal/" in entry:
        return False
    source = re.sub(r"[$.].*", ".java", entry)
    files = (ROOT / "android").glob(f"*/src/*/java/{source}")
    return not any("\n * @hidden" in file.read_text(encoding="utf-8") for file in files)


def facts_of_jar(jar, folder):
    files = {name: data for name, data in entries(jar).items() if is_api_class(name)}
    folder.mkdir()
    for number, data in enumerate(files.values()):
        (folder / f"{number}.class").write_bytes(data)
    return set(java_facts(*folder.iterdir()))


def test_the_java_api_is_as_recorded(tmp_path):
    run_gradle(["aarClassesJar", "hostJars"])
    android, *others = (
        facts_of_jar(gradle_dir() / f"modules/{name}/aar/classes.jar", tmp_path / name)
        for name in ("library", "firebase", "monitor", "monitor-firebase")
    )
    [host_jar] = (gradle_dir() / "host").glob("etprof-host-*.jar")
    host = facts_of_jar(host_jar, tmp_path / "host")
    on_android_alone = {f"{fact} (Android)" for fact in android.union(*others) - host}
    assert_as_recorded("java", host | on_android_alone)
    assert host <= android


def test_a_removal_or_a_change_is_a_break_and_an_addition_is_not(tmp_path):
    versions = {
        "Before": "public class T { public int f(int a) { return a; } }",
        "Added": "public class T { public int f(int a) { return a; } public void g() {} }",
        "Locked": "public class T { public synchronized int f(int b) { return 1; } }",
        "Removed": "public class T {}",
        "Changed": "public class T { public long f(int a) { return a; } }",
        "Final": "public final class T { public int f(int a) { return a; } }",
        "Hidden": "class T { public int f(int a) { return a; } }",
    }
    for name, source in versions.items():
        (tmp_path / f"{name}.java").write_text(source.replace(" T ", f" {name} "))
    jdk_output_of("javac", *tmp_path.glob("*.java"))
    facts = {
        name: {fact.replace(name, "T") for fact in java_facts(tmp_path / f"{name}.class")}
        for name in versions
    }
    compatible = [name for name in versions if facts["Before"] <= facts[name]]
    assert compatible == ["Before", "Added", "Locked"]
