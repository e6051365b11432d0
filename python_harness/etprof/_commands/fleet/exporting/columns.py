"""Columns of an export, as Arrow arrays.

They are built from their buffers, because `pyarrow.array` imports pandas wherever it is installed.
That takes as long as decoding a thousand uploads, in every worker.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from etprof._trace.arrays import Array

Value = str | int | float | None


class Coded(NamedTuple):
    """A column with few distinct values: row `n` holds `values[codes[n]]`."""

    values: Sequence[Value]
    codes: Array


class Lists(NamedTuple):
    """A list of numbers in each row: their lengths, and all their items in order."""

    lengths: Array
    items: Array


#: Among numbers, -1 is unknown. Among text, None is.
Column = Array | Sequence[Value] | Coded | Lists

#: Text is stored as indexes into its distinct values, so that it is not copied for each row.
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


def joined_array(pieces: Sequence[Column], kind: pa.DataType) -> pa.Array:
    """The pieces, one after another."""
    if pa.types.is_list(kind):
        return _list_array([piece for piece in pieces if isinstance(piece, Lists)], kind)
    if kind == CODED_TEXT:
        return _coded_text(list(map(_as_coded, pieces)))
    return _number_array(np.concatenate([_numbers(piece, kind) for piece in pieces]), kind)


def text_array(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode() for value in values]
    buffers = [None, _offsets(np.array(list(map(len, encoded)))), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def _as_coded(column: Column) -> Coded:
    if isinstance(column, Coded):
        return column
    return Coded(cast(Sequence[Value], column), np.arange(len(column)))


def _coded_text(pieces: list[Coded]) -> pa.Array:
    given = dict.fromkeys(chain.from_iterable(piece.values for piece in pieces))
    texts = [value for value in given if isinstance(value, str)]
    codes: dict[Value, int] = {None: -1} | {text: code for code, text in enumerate(texts)}
    indexes = [
        np.array(list(map(codes.__getitem__, piece.values)), np.int32).take(piece.codes)
        for piece in pieces
    ]
    numbers = _number_array(np.concatenate(indexes), pa.int32())
    return pa.DictionaryArray.from_buffers(
        CODED_TEXT, len(numbers), numbers.buffers(), text_array(texts)
    )


def _numbers(column: Column, kind: pa.DataType) -> Array:
    dtype = {pa.bool_(): np.bool_, pa.float64(): np.float64}.get(kind, np.int64)
    if isinstance(column, Coded):
        values = [-1 if value is None else value for value in column.values]
        return np.array(values, dtype).take(column.codes)
    return np.asarray(column, dtype)


def _number_array(values: Array, kind: pa.DataType) -> pa.Array:
    if kind == pa.bool_():
        return pa.Array.from_buffers(kind, len(values), [None, _bits(values)])
    known = values != -1
    validity = None if known.all() else _bits(known)
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(values)])


def _list_array(pieces: list[Lists], kind: pa.DataType) -> pa.Array:
    lengths = np.concatenate([piece.lengths for piece in pieces])
    items = joined_array([piece.items for piece in pieces], kind.value_type)
    return pa.Array.from_buffers(kind, len(lengths), [None, _offsets(lengths)], children=[items])


def _offsets(lengths: Array) -> pa.Buffer:
    return pa.py_buffer(np.append(0, np.cumsum(lengths)).astype(np.int32))


def _bits(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
