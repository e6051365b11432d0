"""The options -o and --format: where a command's result goes, and in which format.

The suffix of -o is honoured or refused, never ignored.
"""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Annotated, NamedTuple, TypeVar

import typer

from etprof._base.console import note
from etprof._base.errors import EtprofError
from etprof._base.files import atomic_path
from etprof._cli._options import Command, option_group

#: The formats of a result that is made of blocks. The first of a command's formats is its default.
DOCUMENT_FORMATS = ("table", "json", "markdown", "html")
REPORT_FORMATS = (*DOCUMENT_FORMATS, "csv", "perfetto")

_SUFFIXES = {
    "table": (".txt", ".log"),
    "json": (".json",),
    "csv": (".csv",),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm"),
    "perfetto": (".pftrace", ".perfetto-trace"),
}
_FORMAT_BY_SUFFIX = {suffix: form for form, suffixes in _SUFFIXES.items() for suffix in suffixes}

#: Other programs would open these as what they are not, and a spreadsheet would run their cells.
_OTHER_SUFFIXES = {
    *(".tsv", ".xls", ".xlsx", ".ods", ".parquet", ".jsonl", ".xml", ".yaml", ".yml", ".pdf"),
    *(".docx", ".png", ".jpg", ".svg", ".gz", ".zip", ".npz", ".pt2", ".pte", ".etdump"),
}

_Name = TypeVar("_Name", str, Path)


class Product(NamedTuple):
    """What a command makes besides its result, which -o can name too."""

    name: str
    #: "" for a folder.
    suffix: str
    #: Whether it can also have a suffix that means nothing to us, or none.
    any_suffix: bool = True

    def fits(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        is_free = suffix not in _FORMAT_BY_SUFFIX and suffix not in _OTHER_SUFFIXES
        return suffix == self.suffix or (self.any_suffix and is_free)


TRACE = Product("trace", ".etdump")
MODEL = Product("model", ".pte", any_suffix=False)
FOLDER = Product("folder", "")


class Output(NamedTuple):
    form: str
    #: The file for the result, or None for standard output.
    path: Path | None = None
    #: Set if a -o named the command's product.
    product: Path | None = None

    def check(self, inputs: Iterable[Path | None]) -> None:
        """Call before the work, so that none is wasted on a file that cannot be written."""
        check_destination(self.path, inputs)

    def write(self, content: bytes | IO[bytes]) -> None:
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        if self.path is None:
            sys.stdout.flush()
            shutil.copyfileobj(stream, sys.stdout.buffer)
            return
        with atomic_path(self.path) as temporary, temporary.open("wb") as file:
            shutil.copyfileobj(stream, file)
        note(f"Wrote {self.path}")


def with_output(
    formats: tuple[str, ...] = DOCUMENT_FORMATS, product: Product | None = None
) -> Callable[[Command], Command]:
    """Give a command -o and --format, as its argument `output`."""
    suffixes = ", ".join(_SUFFIXES[form][0] for form in formats)
    file_help = f"Write the result to this file. Its suffix picks the format: {suffixes}."
    if product:
        ending = f"A name that ends in {product.suffix}" if product.suffix else "Any other name"
        file_help += f" {ending} is for the {product.name}. Give -o twice for both."
    format_help = f"The result's format. Default: by the suffix of -o, else {formats[0]}."

    def read(
        files: Annotated[
            list[str] | None, typer.Option("-o", "--output", metavar="FILE", help=file_help)
        ] = None,
        form: Annotated[
            str | None, typer.Option("--format", metavar="|".join(formats), help=format_help)
        ] = None,
    ) -> Output:
        chosen = None if form is None else form.strip().lower()
        if chosen is not None and chosen not in formats:
            raise EtprofError(f"--format {form}: unknown here. Choose from: {', '.join(formats)}.")
        each = {file: _choose(file, chosen, formats, product) for file in files or ["-"]}
        result = only_one([file for file in each if not each[file].product], "the result")
        output = each[result] if result else Output(chosen or formats[0])
        if product and (
            made := only_one([f for f in each if each[f].product], f"the {product.name}")
        ):
            output = output._replace(product=each[made].product)
        if output.form == "perfetto" and output.path is None and sys.stdout.isatty():
            raise EtprofError("--format perfetto is binary. Add -o FILE, such as -o run.pftrace.")
        return output

    return option_group("output", read)


def only_one(names: Sequence[_Name], what: str) -> _Name | None:
    """The value of -o that is for `what`. A later one must not replace an earlier one unseen."""
    first, *others = dict.fromkeys(names) or [None]
    if others:
        raise EtprofError(f"-o {first} and -o {others[0]} both name {what}. Keep one.")
    return first


def _choose(
    file: str, chosen: str | None, formats: tuple[str, ...], product: Product | None
) -> Output:
    if file == "-":
        return Output(chosen or formats[0])
    if product is FOLDER and _names_a_folder(file):
        return Output(chosen or formats[0], product=Path(file))
    path = file_to_write(file)
    if product and product.fits(path):
        return Output(chosen or formats[0], product=path)
    return Output(_format_of(path, chosen, formats, product), path)


def _format_of(
    path: Path, chosen: str | None, formats: tuple[str, ...], product: Product | None
) -> str:
    suffix = path.suffix.lower()
    named = _FORMAT_BY_SUFFIX.get(suffix)
    if named == "table" and chosen != "perfetto":  # Any text may go in a .txt file.
        return chosen or formats[0]
    if named and chosen and named != chosen:
        raise EtprofError(
            f"-o {path}: {suffix} does not go with --format {chosen}. "
            f"End the name in {_SUFFIXES[chosen][0]}, or leave --format out."
        )
    if named in formats:
        return named
    # A name that `mktemp` made has no suffix, or one that means nothing.
    is_nameless = not named and suffix not in _OTHER_SUFFIXES and (chosen or not suffix)
    if is_nameless and not product:
        return chosen or formats[0]
    endings = ", ".join(_SUFFIXES[form][0] for form in formats)
    other = f", or in {product.suffix} for the {product.name}" if product and product.suffix else ""
    raise EtprofError(
        f"-o {path}: this command writes no such file. End the name in one of {endings}{other}."
    )


def _names_a_folder(text: str) -> bool:
    """Path would drop a closing slash, so `-o results/` would make a file named results."""
    return not os.path.basename(text)  # noqa: PTH119


def file_to_write(text: str) -> Path:
    if _names_a_folder(text):
        raise EtprofError(f"cannot write to '{text}': that names no file. Add the file's name.")
    return Path(text)


def trace_to_write(text: str) -> Path:
    """For an option that can name only a trace."""
    path = file_to_write(text)
    if text == "-":
        raise EtprofError("-: standard output cannot hold the trace. Name a file for it.")
    if not TRACE.fits(path):
        raise EtprofError(
            f"{path}: this names the trace, which is not a {path.suffix} file. End it in .etdump; "
            "`etprof report TRACE -o FILE` then makes other formats."
        )
    return path


def check_destination(path: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse a file that cannot be written, or that is one of the command's own inputs."""
    if path is None:
        return
    from tempfile import TemporaryFile  # A report to the terminal starts sooner without it.

    for source in filter(None, inputs):
        with suppress(OSError):  # Reading the file says why.
            if path.is_file() and source.samefile(path):
                raise EtprofError(
                    f"{path}: the result would overwrite this input. Choose another file."
                )
    try:
        if path.is_dir():
            raise EtprofError(f"{path}: cannot write: it is a folder. Name a file.")
        if not (path.is_char_device() or path.is_fifo()):
            parents = Path(os.path.realpath(path)).parents
            TemporaryFile(dir=next(filter(Path.exists, parents))).close()
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot write: {error.strerror}. Choose a file in a writable folder."
        ) from None
