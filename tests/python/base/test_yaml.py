import pytest
from pydantic import BaseModel

from etprof import EtprofError
from etprof._base.yaml import load_yaml


class Sample(BaseModel, extra="forbid"):
    name: str
    sizes: list[int] = []


def load(tmp_path, content):
    path = tmp_path / "sample.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_yaml(path, "sample", Sample)


CLEAN = "name: café\nsizes:\n  - 1\n"
ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 25)
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_files_as_editors_save_them(tmp_path, content):
    assert load(tmp_path, content) == Sample(name="café", sizes=[1])


def test_a_no_break_space_in_a_value_is_kept(tmp_path):
    assert load(tmp_path, "name: 5\xa0ms").name == "5\xa0ms"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        ("name: a\n\tsizes: []", "line 2.*spaces"),
        ("name: a\nname: b", "line 2.*'name' is repeated"),
        ("Name: a", "name: missing.*Name: unknown key"),
        ("name: a\nsizes: [1, x]", r"sizes\[1\]"),
        ("name:\xa0a", "line 1.*no-break space"),
        ("name: a\nsizes:\n\xa0\xa0- 1", "line 3.*no-break space"),
        ("name: a\nsizes:\n  -\xa01", "line 3.*no-break space"),
        ("just words", "key: value"),
        ("name: 2026-13-01", "Quote"),
        ("name: " + "[" * 40 + "]" * 40, "32 levels"),
        ("name: " + "[" * 5000, "32 levels"),
        ("name: &a [*a]", "32 levels"),
        (ALIAS_BOMB, "200,000 values"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_bad_files_name_the_cause(tmp_path, content, cause):
    with pytest.raises(EtprofError, match=rf"sample\.yaml.*{cause}"):
        load(tmp_path, content)


@pytest.mark.parametrize("name", ["1.10", "010", "1_000", "0x1F", "12:30", "1.5e+3", "1.000", "+1"])
def test_a_name_that_looks_like_a_number_stays_as_typed(tmp_path, name):
    assert load(tmp_path, f"name: {name}").name == name


def test_a_leading_zero_is_not_octal(tmp_path):
    assert load(tmp_path, "name: a\nsizes: [010, 08, 1_000]").sizes == [10, 8, 1000]


@pytest.mark.parametrize(("size", "cause"), [("1.000", "1 or 1000"), ("1:30", "integer")])
def test_a_whole_number_that_could_mean_two_things_is_refused(tmp_path, size, cause):
    with pytest.raises(EtprofError, match=rf"sample\.yaml.*sizes.*{cause}"):
        load(tmp_path, f"name: a\nsizes:\n  - {size}")
