"""Tuning a language model: make the file, measure it on the device, and deliver it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof._base.errors import EtprofError
from etprof._base.extras import require_extra
from etprof._base.files import atomic_path
from etprof._commands.tune.language.maker import Maker
from etprof._commands.tune.language.results import LanguageTuning, Order
from etprof._commands.tune.language.workspace import workspace
from etprof._devices.interface import Device
from etprof._measure.generation import Generator, load_language_model, make_request
from etprof._measure.scoring import score_text
from etprof._measure.tokenizer import Tokenizer
from etprof._measure.tokenizer.config_files import FILES
from etprof._pytorch.export_file import export_kind
from etprof._pytorch.link import PyTorch

_REPEATS = 3


def check_order(order: Order) -> None:
    """Refuse what can be refused before PyTorch starts."""
    require_extra("tokenizer", "Tuning a language model")
    source = order.source
    if source.is_file() or source.suffix.lower() in (".pt2", ".pte", ".etrecord", ".gguf"):
        export_kind(source)
        if order.tokenizer is None:
            raise EtprofError(f"{source} needs --tokenizer. Give the one that came with the model.")
        if order.context:
            raise EtprofError(
                f"--context cannot change an export. Leave it out, or make {source} again with "
                "export_llm's export.max_context_length."
            )
    for path in (order.text, order.tokenizer):
        if path and not path.exists():
            raise EtprofError(f"{path}: no such file. Check the path.")
    if order.tokenizer_folder.exists() and not order.tokenizer_folder.is_dir():
        raise EtprofError(
            f"{order.tokenizer_folder}: the tokenizer's folder goes here, and this is a file. "
            "Move it, or choose another name with -o."
        )


def tune(pytorch: PyTorch, device: Device, order: Order) -> LanguageTuning:
    with workspace(order.work_folder) as work, TemporaryDirectory(prefix="etprof-") as scratch:
        maker = Maker(pytorch, work, order)
        prepared = maker.prepare()
        lowered = maker.make(prepared)
        # PyTorch holds gigabytes, which a measurement on this computer would feel.
        pytorch.close()
        device.prepare()
        model = load_language_model(lowered.model)
        score = score_text(
            device,
            model,
            prepared.passages.held_out,
            Path(scratch),
            reference=lowered.reference,
            second_half=True,
            threads=order.threads,
        )
        assert score.against
        with progress(f"Timing it on {device.name}"):
            request = make_request(model, threads=order.threads)
            speed = Generator(device, model, Path(scratch)).measure(request, _REPEATS)
        with atomic_path(order.model) as path:
            shutil.copyfile(lowered.model, path)
            tokenizer = _copy_tokenizer(prepared.tokenizer, order.tokenizer_folder)
    return LanguageTuning(
        order,
        lowered,
        tokenizer,
        prepared.shape.context,
        prepared.passages.calibration_tokens,
        device.name,
        score,
        score.against,
        speed,
    )


def _copy_tokenizer(tokenizer: Tokenizer, folder: Path) -> Path:
    for file in tokenizer.files:
        with atomic_path(folder / file.name) as path:
            shutil.copyfile(file, path)
    # What an earlier model left here would be read as this one's settings or vocabulary.
    for name in {"tokenizer.json", "tokenizer.model", *FILES} - {f.name for f in tokenizer.files}:
        (folder / name).unlink(missing_ok=True)
    return folder / tokenizer.path.name
