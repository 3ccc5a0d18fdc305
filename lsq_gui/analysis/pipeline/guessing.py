"""What a column's name and contents say that it is."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from lsq_gui.analysis.pipeline.columns import Columns
from lsq_gui.core.arrays import Floats

YES, NO = {"1", "t", "true", "y", "yes"}, {"0", "f", "false", "n", "no"}
_LOOKED_AT = 5000  # rows
_SPECTRUM = 50  # columns
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|[#±]|\+/?-")
_UNIT = re.compile(r"\s*[(\[].*[)\]]$")
_VARIABLE = re.compile(
    r"(?i)(?:[xy]\d*|t|time|day|week|month|year|age|dose|conc\w*|step|period|trial)\.?"
    r"|.+[(\[].+[)\]]"  # or any name with a unit
)
# A quick first test.
_MAYBE_ID = re.compile(r"(?i)id|no|nr|num|ind|row|obs|key|serial|#|unnamed|zip|post")
_ID_WORDS = {"id", "uid", "uuid", "guid", "rowid", "identifier"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "index", "idx", "row", "obs", "key", "serial", "#"}
_POSTAL_WORDS = {"zip", "zipcode", "postcode", "postal"}
_CODE_WORDS = {
    *("code", "category", "type", "kind", "group", "grp", "treatment", "trt", "condition", "arm"),
    *("diet", "drug", "variety", "species", "strain", "genotype", "method", "brand", "supplier"),
    *("region", "zone", "district", "origin", "race", "ethnicity", "religion", "occupation"),
    *("season", "weekday", "operator", "machine", "line", "department", "sector"),
    *("colour", "color"),
}
_SUBJECT_WORDS = {
    *("subject", "subj", "patient", "participant", "person", "animal", "mouse", "rat", "plant"),
    *("block", "batch", "lot", "plot", "plate", "site", "lab", "school", "clinic", "hospital"),
    *("cage", "litter", "tank", "farm", "firm", "store", "centre", "center", "cluster", "country"),
    *("experiment", "expt", "tree", "worker", "judge", "rater", "panelist", "volunteer", "donor"),
    *("replicate", "replication", "rep", *_POSTAL_WORDS),
}
_ENDS_IN_ID = re.compile(r"^(?!.*(?:ac|pa|qu|lu|vo|ro|to|lip|hum|sol|val|rap|hybr)id$)\w{3,}id$")
_MAYBE_ERROR = re.compile(r"(?im)s[dt]|se|err|dev|sigma|unc|[σ±+]|cv|ci|var|^d\w$")
_DEVIATIONS = {"sd", "se", "sem", "std", "stdev", "stddev", "stderr", "dev", "deviation", "sigma"}
_DEVIATIONS |= {"σ", "err", "error", "unc", "uncertainty", "±", "+-", "+/-"}
_ALSO_MEASURES = {"sigma", "σ", "err", "error", "dev", "deviation"}  # a stress, or a miss
_OTHER_ERRORS = {"cv", "rsd", "ci", "variance"}
_FILLERS = {"mean", "avg", "average", "standard", "st", "s", "of", "the", "value", "bar"}
_SETTING_WORDS = {"age", "time", "day", "days", "week", "dose", "conc", "temp", "temperature"}
_ANSWER_WORDS = {"y", "class", "outcome", "target", "response", "result", "diagnosis"}
_SPLIT = re.compile(r"(?:(?:is|in) )?(?:train(?:ing)?|hold ?out)(?: set)?|(?:is|in) test|test set")
_TARGET_WORDS = {
    *("y", "target", "response", "outcome", "dependent", "result", "signal", "yield", "score"),
    *("price", "sales", "salary", "wage", "revenue", "profit", "cost", "charges", "demand"),
    *("rate", "count", "mpg", "strength", "quality", "mass", "weight"),
}


def words(name: str) -> list[str]:
    """In small letters and without a unit: "PatientID (raw)" has "patient" and "id"."""
    return [word.lower() for word in _WORD.findall(_UNIT.sub("", name) or name)]


def _some(columns: Columns, name: str) -> Floats:
    values = columns.number(name)[:_LOOKED_AT]
    return values[~np.isnan(values)]


def plain_numbers(columns: Columns, names: list[str]) -> set[str]:
    """Those that are surely no identifier, constant, running number or error. Quick for 20,000."""
    joined = "\n".join({*"\n".join(names).translate(_DIGITS_ALIKE).split("\n")})
    for pattern in (_MAYBE_ID, _MAYBE_ERROR):
        names = [n for n in names if not pattern.search(n)] if pattern.search(joined) else names
    ends = ((name, own.item(0), own.item(-1)) for name, own in columns.numbers(names).items())
    return {name for name, first, last in ends if first not in (0, 1) and abs(first - last) > 0}


def is_constant(columns: Columns, name: str) -> bool:
    values = columns.number(name)
    if values[0] != values[-1] and not np.isnan(values[0] + values[-1]):
        return False
    return bool(
        np.fmin.reduce(values) == np.fmax.reduce(values) and columns.series(name).count() > 1
    )


def is_identifier(columns: Columns, name: str) -> bool:
    """By its name, with contents to match."""
    if not _MAYBE_ID.search(name) or columns.kinds[name] == "date":
        return False
    own = [word for word in words(name) if not word.isdecimal()] or [""]
    is_named = not _ID_WORDS.isdisjoint((own[0], own[-1]))
    if columns.kinds[name] == "text":
        return is_named
    values = _some(columns, name)
    if not len(values) or (values != np.rint(values)).any():
        return False
    is_named |= not _POSTAL_WORDS.isdisjoint(own)
    if is_named or len(values) < 5 or len(np.unique(values)) < len(values):
        return is_named
    is_like_codes = (
        (np.diff(values) > 0).all() or np.ptp(values) < columns.count or values.min() > 1e5
    )
    is_numbering = own[-1] in _NUMBER_WORDS or own[0] == "unnamed"
    return bool(_ENDS_IN_ID.search(own[-1]) or (is_numbering and is_like_codes))


def _last_word(name: str) -> str:
    own = [word for word in words(name) if not word.isdecimal() and word not in _NUMBER_WORDS]
    return own[-1] if own else ""


def is_named_as_a_split(name: str) -> bool:
    """Whether the name says which rows are for training and which for testing."""
    return bool(_SPLIT.fullmatch(" ".join(words(name))))


def is_subject(name: str) -> bool:
    """Whether it is named for the things that were measured."""
    return _last_word(name) in _SUBJECT_WORDS | _ID_WORDS


def is_code(name: str) -> bool:
    """Whether it is named for groups, which its numbers then only tell apart."""
    return _last_word(name) in _CODE_WORDS or is_subject(name)


def is_running(columns: Columns, name: str) -> bool:
    """1, 2, 3, … under a name that is no variable's."""
    values = columns.number(name)
    counts = len(values) >= 5 and values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(counts and not _VARIABLE.fullmatch(name) and (np.diff(values) == 1).all())


def error_of(columns: Columns, name: str) -> tuple[str, bool] | None:
    """The column whose error this one is, and whether it is a standard deviation or error."""
    if not _MAYBE_ERROR.search(name) or columns.kinds[name] != "number":
        return None
    marks, stem = _marks_and_stem(name)
    if not marks or not len(values := _some(columns, name)) or values.min() < 0:
        return None
    numeric = [other for other, kind in columns.kinds.items() if kind == "number"]
    before = numeric[: numeric.index(name)][::-1][:6]
    if stem:
        owner = next((other for other in before if set(words(other)) - _FILLERS == stem), None)
    else:  # a bare "SD" follows its column, and leaves one more to be the feature
        measures = (o for o in before if words(o) != ["n"] and not error_of(columns, o))
        owner = next(measures, None) if columns.frame.width > 2 else None
        if owner and marks <= _ALSO_MEASURES and not _is_small(values, _some(columns, owner)):
            return None
    return (owner, marks <= _DEVIATIONS) if owner else None


def _marks_and_stem(name: str) -> tuple[set[str], set[str]]:
    """The words that call a column an error, and those that say of what."""
    if _UNIT.sub("", name) == "Se":  # selenium
        return set(), set()
    own, errors = words(name), _DEVIATIONS | _OTHER_ERRORS
    in_unit = {word.lower() for word in _WORD.findall("".join(_UNIT.findall(name)))}
    is_one_word = len(own) == 1 and not in_unit and own[0] not in errors
    if is_one_word and (joined := re.fullmatch(r"d(\w)|(\w+?)(?:err|sd)", own[0])):
        own = [joined[1] or joined[2], "err"]
    return {*own, *in_unit} & errors, set(own) - errors - _FILLERS


def _is_small(errors: Floats, values: Floats) -> bool:
    """Beside the values' range or their size, as their error would be."""
    scale = max(np.ptp(values), np.abs(values).mean()) if len(values) else np.inf
    return bool(np.median(errors) < scale / 2)


def is_count(columns: Columns, name: str) -> bool:
    """Of a frequency table, in which each row is one combination of a few values."""
    if name.lower() not in ("n", "count", "counts", "freq", "frequency"):
        return False
    others = columns.frame[[other for other in columns.kinds if other != name]]
    if columns.kinds[name] != "number" or columns.count > _LOOKED_AT or not 2 <= others.width <= 8:
        return False
    counts, half = columns.number(name), columns.count / 2
    is_whole = (counts >= 0).all() and (counts % 1 == 0).all() and len(np.unique(counts)) > half
    has_few = all(column.n_unique() <= half for column in others)
    return bool(is_whole and has_few and not others.is_duplicated().any())


def is_weight(name: str) -> bool:
    """Not "weight" alone, nor "sample weight", which are more often masses."""
    return re.fullmatch(r"(?i)(row|case|obs|fit|regression)[ _.]?weights?", name) is not None


def _before_a_spectrum(names: list[str]) -> list[str]:
    """If the last columns are many whose names differ only in a number: the few before them."""
    stems = {re.sub(r"[\d.,]+", "0", name) for name in names[-_SPECTRUM:]}
    if len(names) <= _SPECTRUM or len(stems) > 1:
        return []
    return [name for name in names[:_SPECTRUM] if re.sub(r"[\d.,]+", "0", name) not in stems]


def _is_set_by_design(columns: Columns, name: str) -> bool:
    """A time or a dose whose few values all repeat equally often."""
    if _SETTING_WORDS.isdisjoint(words(name)):
        return False
    counts = np.unique(_some(columns, name), return_counts=True)[1]
    return len(counts) > 1 and bool(counts.min() == counts.max() > 2)


def is_named_as_a_target(name: str) -> bool:
    return not _TARGET_WORDS.isdisjoint(words(name))


def is_named_as_an_answer(name: str) -> bool:
    return _last_word(name) in _ANSWER_WORDS


def likely_targets(columns: Columns, taken: set[str | None]) -> Iterator[str]:
    """The last numeric column that can be a target, and then the runners-up."""
    numeric = [n for n, kind in columns.kinds.items() if kind == "number" and n not in taken]

    def may_be_target(name: str) -> bool:
        is_other = is_identifier(columns, name) or error_of(columns, name) or is_weight(name)
        return columns.series(name).count() > 0 and not (is_other or is_constant(columns, name))

    def is_likely(name: str) -> bool:
        is_label = is_subject(name) and not (columns.number(name)[:_LOOKED_AT] % 1 > 0).any()
        is_label = is_label or is_running(columns, name) or _is_set_by_design(columns, name)
        return may_be_target(name) and not is_label

    choices = [*_before_a_spectrum(numeric)[::-1], *numeric[::-1]]
    last = next(chain(filter(is_likely, choices), filter(may_be_target, numeric[::-1])), None)
    if last is None:
        return
    yield last
    near = [name for name in dict.fromkeys(numeric[:100] + numeric[-100:]) if name != last]
    named = [name for name in near[::-1] if is_named_as_a_target(name)]
    first = next(filter(is_likely, near), None)
    ranked = dict.fromkeys([*named[:2], *filter(None, [first]), *near[::-1]])
    yield from filter(is_likely, ranked)


def closeness(columns: Columns, one: str, other: str) -> float:
    """The size of the rank correlation of two columns, in the first rows that have both."""
    if "text" in (columns.kinds[one], columns.kinds[other]):
        return 0.0
    pairs = np.array([columns.number(name)[:_LOOKED_AT] for name in (one, other)])
    if (whole := pairs[:, ~np.isnan(pairs).any(axis=0)]).shape[1] < 3:
        return 0.0
    ranks = [np.searchsorted(np.sort(values), values) for values in whole]
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(np.corrcoef(ranks)[0, 1])))
