"""A calibration as a lab reports it: the standards' recovery, and the unknowns by sample."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from lsq_gui.analysis.equation import number
from lsq_gui.analysis.pipeline import Columns, Fit
from lsq_gui.analysis.prediction.calibration import (
    calibrated_feature,
    detection_limits,
    groups_of,
    invert_rows,
    own_rows,
    unknown_rows,
)
from lsq_gui.core.arrays import Floats, Ints, alike
from lsq_gui.data.replicates import REPLICATE
from lsq_gui.messages import InputError, percent

MAX_STANDARDS = 2000  # rows
_DILUTION = re.compile(r"(?i)dil(?:ution|\.)?(?:[ _.-]?factor)?(?: ?\(.*\))?|df|fold")
_SAMPLE = re.compile(r"(?i).*(?:sample|specimen|patient|subject).*|name|id|label")
_NO_NAME = re.compile(r"(?i)unk(?:nown)?s?|samples?|u|test|\(missing\)")


@dataclass(frozen=True, eq=False)
class Calibration:
    samples: pl.DataFrame  # a row for each standard, and then for each unknown sample
    positions: Ints  # in the table, of the rows that they rest on
    readings: pl.DataFrame  # for each of those: its own estimate, and its sample's figures
    sample_column: str | None
    dilution_column: str | None


def _sample_column(fit: Fit, unknown: Ints) -> str | None:
    """One whose name says so, or else text that tells the unknowns apart and repeats."""
    columns, by = fit.dataset.columns, groups_of(fit)
    if fit.spec.bench.sample:
        return fit.spec.bench.sample
    others = [
        n for n in columns.kinds if n not in (fit.target, by, calibrated_feature(fit), REPLICATE)
    ]
    named = [name for name in others if _SAMPLE.fullmatch(name)]
    for name in named + [name for name in others if columns.kinds[name] == "text"]:
        levels, codes = columns.levels(name)
        own = np.unique(codes[unknown])
        is_named = not any(_NO_NAME.fullmatch(levels[code]) for code in own)
        if is_named and (
            name in named
            or (
                1 < len(own) < len(unknown)
                and not re.match(r"(?i)rep|plate|row|col|run|type", name)
            )
        ):
            return name
    return None


def _factors(columns: Columns, name: str | None, rows: Ints) -> Floats:
    """An empty cell is no dilution. A ratio such as 1:10 stands for 10."""
    if name is None:
        return np.ones(len(rows))
    cells = columns.series(name).gather(rows)
    if columns.kinds[name] == "text":
        text = cells.cast(pl.String).str.replace(r"^\s*1\s*[:/]\s*|\s*[x×]\s*$", "")
        cells = (
            text.str.replace(r"(?i)^(neat|undiluted|none)$", "1")
            .cast(pl.Float64, strict=False)
            .fill_null(pl.Series(np.where(cells.is_null(), 1.0, np.nan)))
        )
    found = cells.cast(pl.Float64).fill_null(1.0).to_numpy()
    if len(wrong := rows[~(found > 0)]):
        raise InputError(
            f"{name} is no dilution factor in {columns.row_list(wrong)}. Write 10, or 1:10."
        )
    return np.asarray(found)


def _calibration(fit: Fit) -> Calibration:
    columns, feature, by = fit.dataset.columns, str(calibrated_feature(fit)), groups_of(fit)
    standards, unknown = np.unique(fit.dataset.training.positions), unknown_rows(fit)
    standards = standards[: MAX_STANDARDS * (len(standards) <= MAX_STANDARDS)]
    sample, rows = _sample_column(fit, unknown), np.append(standards, unknown)
    dilution = fit.spec.bench.dilution or next(filter(_DILUTION.fullmatch, columns.kinds), None)
    is_unknown, nominal = np.arange(len(rows)) >= len(standards), columns.number(feature)[rows]
    factors = np.append(np.ones(len(standards)), _factors(columns, dilution, unknown))
    names = columns.levels(sample)[1][rows] if sample else fit.table.row_numbers()[rows]
    keys = [
        np.where(is_unknown, names, nominal),
        is_unknown,
        factors,
        columns.levels(by)[1][rows] if by else 0 * factors,
    ]
    sets = alike((key.astype(np.float64) for key in keys), len(rows))
    firsts = np.sort(np.unique(sets, return_index=True)[1])
    sets = np.argsort(sets[firsts])[sets]  # in the order of the rows
    each, counts = invert_rows(fit, own_rows(fit, rows)), np.bincount(sets)
    estimates, readings = each["estimate"].to_numpy() * factors, columns.number(fit.target)[rows]
    is_read = ~np.isnan(estimates)
    with np.errstate(all="ignore"):
        read = np.bincount(sets, is_read)
        means = np.bincount(sets, np.nan_to_num(estimates)) / read
        squares = np.bincount(sets, np.nan_to_num(estimates - means[sets]) ** 2)
        deviations = np.where(read > 1, np.sqrt(squares / (read - 1)), np.nan)
        middle = fit.transform.inverse(np.bincount(sets, fit.transform.forward(readings)) / counts)
        pooled = invert_rows(fit, own_rows(fit, rows[firsts], middle), counts.astype(np.float64))
        # Without its readings off the curve a sample's mean would be biased.
        is_part = (read > 0) & (read < counts)
        means = np.where(is_part, pooled["estimate"].to_numpy() * factors[firsts], means)
        deviations[is_part] = np.nan
        low, high = (pooled[end].to_numpy() * factors[firsts] for end in ("low", "high"))
        low, high = np.where(means < low, means, low), np.where(means > high, means, high)
        recovery = np.where(nominal[firsts] != 0, 100 * means / nominal[firsts], np.nan)
        variation = np.where(nominal[firsts] == 0, np.nan, 100 * deviations / np.abs(means))
    labels = [columns.levels(sample)[0][n] if sample else f"row {n}" for n in names[firsts]]
    # A standard keeps a name that all its rows have, and no others.
    is_named = is_unknown[firsts] | (
        np.array([bool(sample) and not _NO_NAME.fullmatch(label) for label in labels])
        & (np.bincount(sets, names == names[firsts][sets]) == counts)
        & (np.bincount(names)[names[firsts]] == counts)
    )
    notes = [
        "; ".join(
            filter(
                None,
                [
                    note if is_own or not total else None,
                    f"{count - total:.0f} of {count} off the curve, so from the mean reading"
                    if 0 < total < count
                    else "",
                ],
            )
        )
        or None
        for note, is_own, count, total in zip(
            pooled["note"], is_unknown[firsts], counts, read, strict=True
        )
    ]
    found = {
        "sample": [
            label if is_own else "standard" for label, is_own in zip(labels, is_named, strict=True)
        ],
        **({"group": columns.series(by).gather(rows[firsts])} if by else {}),
        **({"dilution": np.where(is_unknown, factors, np.nan)[firsts]} if dilution else {}),
        "nominal": nominal[firsts],
        "n": counts,
        "mean": means,
        "SD": deviations,
        "%CV": variation,
        "low": low,
        "high": high,
        "% recovery": recovery,
        "reading": np.bincount(sets, readings) / counts,
        "note": pl.Series(notes, dtype=pl.String),
    }
    samples = pl.DataFrame(found).fill_nan(None)
    own = {f"{name} {feature}": each[name] * factors for name in ("estimate", "low", "high")}
    shared = {
        f"sample {name}": samples[name].gather(sets)
        for name in ("mean", "SD", "%CV", "low", "high", "% recovery")
    }
    return Calibration(
        samples,
        rows,
        pl.DataFrame(
            {
                **own,
                **shared,
                "note on the estimate": each["note"].set(pl.Series(~is_unknown & is_read), None),
            }
        ),
        sample,
        dilution,
    )


def calibration(fit: Fit) -> Calibration:
    """Estimates are in the feature's own units, and times the dilution."""
    if calibrated_feature(fit) is None:
        raise InputError("Only a model of an amount, with one numeric feature, is a calibration.")
    if fit.count > MAX_STANDARDS and not len(unknown_rows(fit)):
        raise InputError(f"Recovery is given for up to {MAX_STANDARDS:,} rows of standards.")
    return fit.memo("calibration", lambda: _calibration(fit))


def calibration_in_words(fit: Fit) -> str:
    found, limits = calibration(fit), detection_limits(fit)
    times = f", times {found.dilution_column}" if found.dilution_column else ""
    text = (
        f"The mean, SD and %CV are of each reading's {calibrated_feature(fit)}{times}. "
        f"At {percent(fit.level)}, low and high bound it for the mean reading."
    )
    if limits:
        lod, loq = (number(limits[name], 3) for name in ("lod", "loq"))
        text += f" The limit of detection is {lod}, and of quantification {loq}."
    return text
