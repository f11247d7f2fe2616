"""Validation of input data, and its conversion to a matrix with named columns."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, pairwise
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..exceptions import InputError
from ..models import Record, is_dataframe
from ..text import format_truncated_list
from .arrays import FloatArray, IntArray, sum_by_index
from .dense import Dense
from .sparse import MAX_ALWAYS_DENSE_CELLS, Matrix, Sparse, build_matrix, convert_storage, has_low_density, make_csr


class SupportsShape(Protocol):
    """A NumPy array, a SciPy sparse matrix or a pandas DataFrame."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each dimension."""


Data = Iterable[Record] | Iterable[Mapping[str, float]] | SupportsShape
InputType = Literal["array", "sparse", "frame", "dicts"]

# The sum of the squares of larger values could overflow.
MAX_ABSOLUTE_VALUE = 1e100
NUMERIC_DTYPE_KINDS = "biuf"
MAX_NAMES_IN_ERROR = 5


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A matrix of finite values, with a feature name for each column."""

    features: list[str]
    matrix: Matrix
    input_type: InputType = "array"
    dicts: Sequence[Mapping[str, float]] | None = None
    """The caller's rows, if `input_type` is "dicts"."""

    @property
    def omits_zeros(self) -> bool:
        """Whether the input leaves out features that are zero, as a sparse matrix does and dicts may."""
        return self.input_type == "sparse" or any(len(row) < len(self.features) for row in self.dicts or ())

    @classmethod
    def from_data(cls, data: Data, *, allow_empty: bool = False) -> Self:
        """Build a table from any supported input. Raise InputError if it is invalid."""
        if isinstance(data, np.ndarray):
            table = cls._from_array(data)
        elif is_dataframe(data):
            table = cls._from_dataframe(data)
        elif hasattr(data, "tocsr"):
            table = cls._from_scipy(data)
        else:
            table = cls.from_dicts(_get_feature_dicts(data))
        if not table.matrix.row_count and not allow_empty:
            raise InputError("The data has 0 rows; at least 1 is required.")
        return table

    @classmethod
    def _from_array(cls, array: NDArray[Any]) -> Self:
        features = _name_array_columns(array)
        if np.any(getattr(array, "mask", False)):
            raise InputError("The array has masked values. Fill them or drop their rows.")
        return cls(features, Dense(np.ascontiguousarray(array, float)))._validate_and_store()

    @classmethod
    def from_dicts(cls, rows: Sequence[Mapping[str, float]]) -> Self:
        """Build a table from dicts. The features are sorted, so they do not depend on row order."""
        # Each new feature name gets the next ID.
        feature_ids: dict[str, int] = defaultdict(count().__next__)
        try:
            row_lengths = np.fromiter(map(len, rows), np.intp, len(rows))
            entry_count = int(row_lengths.sum())
            entry_names = chain.from_iterable(rows)
            entry_ids = np.fromiter(map(feature_ids.__getitem__, entry_names), np.intp, entry_count)
            values = np.fromiter(chain.from_iterable(row.values() for row in rows), float, entry_count)
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"Features must be a mapping of names to numbers: {error}.") from error
        try:
            features = sorted(feature_ids)
        except TypeError:  # A DataFrame's `to_dict` can mix names and numbers.
            features = sorted(feature_ids, key=str)
        column_by_id = np.empty(len(features), np.intp)
        column_by_id[np.fromiter(map(feature_ids.__getitem__, features), np.intp)] = np.arange(len(features))
        entry_rows = np.arange(len(rows)).repeat(row_lengths)
        matrix = build_matrix(entry_rows, column_by_id[entry_ids], values, (len(rows), len(features)))
        return cls(features, matrix, "dicts", rows)._validate_and_store()

    @classmethod
    def _from_scipy(cls, data: Any) -> Self:
        features = _name_array_columns(data)
        csr = make_csr(data.astype(float))  # astype copies, so the caller's matrix is not modified.
        csr.sum_duplicates()
        csr.eliminate_zeros()
        return cls(features, Sparse(csr), "sparse")._validate_and_store()

    @classmethod
    def _from_dataframe(cls, frame: Any) -> Self:
        features = [str(name) for name in frame.columns]
        duplicates = [name for name, occurrences in Counter(features).items() if occurrences > 1]
        if duplicates:
            raise InputError(f"The DataFrame has more than one column named {_format_names(duplicates)}.")
        non_numeric = [
            name
            for name, dtype in zip(features, frame.dtypes, strict=True)
            if getattr(dtype, "kind", "O") not in NUMERIC_DTYPE_KINDS
        ]
        if non_numeric:
            raise InputError(
                f"The DataFrame has columns that are not numeric: {_format_names(non_numeric)}. "
                "Drop them, or make them the index. For a table of artist, tag and weight, use lastfm_clusters.cluster."
            )
        array = np.ascontiguousarray(frame.to_numpy(dtype=float, na_value=np.nan))
        return cls(features, Dense(array), "frame")._validate_and_store()

    def _validate_and_store(self) -> Self:
        """Validate the values, and return the table in the storage that suits its size and density."""
        matrix = self.matrix
        _validate_values(matrix, self.features)
        is_sparse = matrix.row_count * matrix.column_count > MAX_ALWAYS_DENSE_CELLS and has_low_density(matrix)
        return replace(self, matrix=convert_storage(matrix, sparse=is_sparse))

    def compute_means(self, labels: IntArray, weights: FloatArray | None = None) -> "FeatureTable":
        """Return a table whose row c is the weighted mean of the untransformed rows with label c."""
        weights = np.ones(len(labels)) if weights is None else weights
        sums = self.matrix.sum_by_label(labels, weights)
        sizes = sums.broadcast_row_values(sum_by_index(labels, weights, sums.row_count))
        return FeatureTable(self.features, sums.replace_values(sums.values / sizes), self.input_type)

    def to_sorted_dicts(self) -> list[dict[str, float]]:
        """Return each row's nonzero features, in descending order of value."""
        rows, columns, values = self.matrix.get_entries()
        order = np.lexsort([-values, rows])
        order = order[values[order] != 0]
        names, sorted_values = np.fromiter(self.features, object)[columns[order]].tolist(), values[order].tolist()
        bounds = rows[order].searchsorted(np.arange(self.matrix.row_count + 1)).tolist()
        return [dict(zip(names[start:end], sorted_values[start:end], strict=True)) for start, end in pairwise(bounds)]


def validate_sample_weight(sample_weight: ArrayLike | None, row_count: int) -> FloatArray:
    """Return a weight for each row, which is 1 if `sample_weight` is None. Raise InputError if it is invalid."""
    try:
        weights = np.ones(row_count) if sample_weight is None else np.array(sample_weight, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"sample_weight must be a sequence of numbers: {error}.") from error
    if weights.shape != (row_count,):
        raise InputError(
            f"sample_weight has shape {weights.shape}, but must have one weight for each of {row_count} rows."
        )
    is_valid = (weights >= 0) & (weights <= MAX_ABSOLUTE_VALUE)
    if not is_valid.all():
        row = is_valid.argmin()
        raise InputError(
            f"sample_weight is {weights[row]} for row {row}, but must be from 0 to {MAX_ABSOLUTE_VALUE:g}."
        )
    if not weights.any():
        raise InputError("sample_weight is zero for every row, but at least one weight must be positive.")
    return weights


def align_columns(table: FeatureTable, features: list[str], require_all: bool) -> Matrix:
    """Return the matrix of `table` with the columns `features`.

    Named features are matched by name, and unknown ones are dropped. A DataFrame must have all of
    `features` if `require_all` is true, and otherwise at least one.
    """
    matrix = table.matrix
    if table.input_type in ("array", "sparse"):
        if matrix.column_count != len(features):
            raise InputError(
                f"The rows have {matrix.column_count} features, but the clustered data has {len(features)}."
            )
        return matrix
    target_columns = match_feature_names(table.features, features)
    if table.input_type == "frame":
        present = set(target_columns)
        missing = [name for column, name in enumerate(features) if column not in present]
        if missing and (require_all or len(missing) == len(features)):
            raise InputError(f"The DataFrame lacks columns of the clustered data: {_format_names(missing)}.")
    rows, columns, values = matrix.get_entries()
    columns = np.array(target_columns, np.intp)[columns]
    is_known = columns >= 0
    shape = (matrix.row_count, len(features))
    return build_matrix(rows[is_known], columns[is_known], values[is_known], shape)


def match_feature_names(names: list[str], features: list[str]) -> list[int]:
    """Return the index in `features` of each of `names`, or -1."""
    # A dict keeps a key such as 0, while the columns of an array or a DataFrame are named "0".
    column_by_name = {key: column for column, name in enumerate(features) for key in (str(name), name)}
    return [column_by_name.get(name, column_by_name.get(str(name), -1)) for name in names]


def _get_feature_dicts(data: object) -> list[Mapping[str, float]]:
    items = data if isinstance(data, Iterable) else [data]
    rows: list[Any] = [getattr(item, "features", item) for item in items]
    if not all(issubclass(row_type, Mapping) for row_type in set(map(type, rows))):
        raise InputError(
            "The data must be a list of Records or of dicts, a 2-D NumPy array, a SciPy sparse matrix or a DataFrame."
        )
    return rows


def _name_array_columns(array: Any) -> list[str]:
    """Return "0", "1" and so on. Raise InputError unless `array` is numeric and 2-D."""
    if array.ndim != 2 or array.dtype.kind not in NUMERIC_DTYPE_KINDS:
        raise InputError(f"Expected a 2-D numeric array, but got a {array.ndim}-D array of {array.dtype}.")
    return [str(column) for column in range(array.shape[1])]


def _validate_values(matrix: Matrix, features: list[str]) -> None:
    # NaN fails every comparison.
    if -MAX_ABSOLUTE_VALUE <= matrix.values.min(initial=0) <= matrix.values.max(initial=0) <= MAX_ABSOLUTE_VALUE:
        return
    rows, columns, values = matrix.get_entries()
    invalid = (np.abs(values) <= MAX_ABSOLUTE_VALUE).argmin()
    raise InputError(
        f"Row {rows[invalid]} has {values[invalid]} for the feature {features[columns[invalid]]!r}. "
        f"Values must be finite, not NaN, and at most {MAX_ABSOLUTE_VALUE:g} in magnitude. "
        "If NaN means zero, use fillna(0)."
    )


def _format_names(names: list[str]) -> str:
    return format_truncated_list([repr(name) for name in names], MAX_NAMES_IN_ERROR)
