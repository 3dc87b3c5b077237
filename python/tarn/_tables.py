"""Carries arrays and data frames to the command, and its results back."""

import io
import os
import re
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Data: TypeAlias = "pd.DataFrame | pd.Series | ArrayLike | os.PathLike[str] | str"
Array: TypeAlias = "NDArray[np.float64]"


class Table:
    """Data as a file. It remembers the types and the index that a result should get back."""

    def __init__(self, data: Data, stem: Path) -> None:
        self.frame = pd.DataFrame()
        self.index: list[str] = []
        if isinstance(data, (str, os.PathLike)):
            self.path = Path(data)
        elif isinstance(data, (pd.DataFrame, pd.Series)):
            self.path = stem.with_suffix(".csv")
            self.keep(data.to_frame("y" if data.name is None else data.name) if isinstance(data, pd.Series) else data)
            self.frame.to_csv(self.path, index=False, na_rep="NaN")
        else:
            self.path = stem.with_suffix(".npy")
            np.save(self.path, np.ascontiguousarray(data, dtype=np.float64))

    def keep(self, frame: pd.DataFrame) -> None:
        """Makes columns of an index that has names or times. Any other only numbers the rows."""
        if isinstance(frame.index, (pd.DatetimeIndex, pd.PeriodIndex)) and frame.index.name is None:
            frame = frame.rename_axis("time")
        if all(name is not None for name in frame.index.names):
            self.index = [str(name) for name in frame.index.names]
            frame = frame.reset_index()
        # Names that are numbers would be read as a row of data, so they become those of an array.
        self.frame = frame.rename(columns=lambda name: f"x{name + 1}" if isinstance(name, int) else str(name))

    def zone(self) -> str | None:
        """The named time zone of stamps that are whole days apart, which must follow its changes of clock."""
        for name, kind in self.frame.dtypes.items():
            if isinstance(kind, pd.DatetimeTZDtype) and re.fullmatch(r"\w+/[\w/+-]+", str(kind.tz)):
                return str(kind.tz) if self.frame[name].dt.hour.nunique() == 1 else None
        return None

    def result(self, csv: bytes) -> pd.DataFrame:
        """Reads a result, giving its ids and times the types that they had in the data."""
        shared = [name for name in list(pd.read_csv(io.BytesIO(csv), nrows=0))[:2] if name in self.frame]
        texts = {name: str for name in shared if not holds_numbers(self.frame[name])}
        result = pd.read_csv(io.BytesIO(csv), dtype=texts, keep_default_na=False, na_values="", float_precision="round_trip")
        for name in texts:
            result[name] = restore(result[name], self.frame[name])
        index = [name for name in self.index if name in shared]
        return result.set_index(index) if index else result


def holds_numbers(column: pd.Series) -> bool:
    """Also true of Python's own numbers in a column of objects, as a database gives them."""
    objects = ("decimal", "floating", "integer", "mixed-integer-float")
    return pd.api.types.is_numeric_dtype(column) or pd.api.types.infer_dtype(column) in objects


def restore(texts: pd.Series, like: pd.Series) -> pd.Series:
    if isinstance(like.dtype, pd.DatetimeTZDtype):
        return pd.to_datetime(texts.map(pd.Timestamp), utc=True).dt.tz_convert(like.dt.tz)
    if isinstance(like.dtype, pd.PeriodDtype):
        return texts.map(lambda text: pd.Period(text, like.dt.freq))
    if pd.api.types.is_datetime64_dtype(like):
        return pd.to_datetime(texts.map(pd.Timestamp))
    # The command puts an apostrophe before text that a spreadsheet would run.
    ids = {prefix + str(value).strip(): value for prefix in ("'", "") for value in like.unique()}
    return texts.map(lambda text: ids.get(text, text))
