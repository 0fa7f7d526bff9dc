"""The entries of a version 1 workbook, whose one Log held every test, in the sheets of today's."""

from collections import Counter, defaultdict

from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.templates.labels import label, words
from mixsheet.templates.limits import WAIVED
from mixsheet.templates.qc.entries import Entries, Row, noted
from mixsheet.templates.qc.ledger import TOP
from mixsheet.templates.qc.results import DUST_RATIOS, KINDS, OF_CORES, OF_SAMPLES, RESULTS, SIEVES, WITH_PWL
from mixsheet.templates.qc.saved_limits import saved_specification
from mixsheet.templates.qc.typed import SavedTemplate

# It had one sieve fewer, and its last was the dust sieve too.
_SIEVES = {f"sieve_{number}": key for number, key in enumerate(SIEVES[1:], 1)}
_OF_SAMPLE = {"binder": "binder", "rice": "rice", **_SIEVES}
_OF_SPECIMEN = {"Gmb": "known_Gmb", "stability": "corrected", "flow": "flow"}
_OF_CORE = {"core": "density", "thickness": "thickness"}
_LOG = ("date", "mix", "lot", "set", "specimen", "chainage", "tonnage", "remarks")
_LARGEST_USUAL_SET = 5  # A larger one is taken for two sets under one label.


def migrated(book: SavedTemplate) -> Entries:
    """Return all that was typed in the workbook. Whatever has no column of its own goes into a note."""
    entries = Entries()
    same = ("project", "force_unit", "flow_unit", "least_specimens", "reference", "significance")
    entries.terms = {
        key: book.value(key) for key in (*same, *(f"least_pwl_{k}" for k in WITH_PWL if k != "thickness"))
    }
    entries.terms["sieves"] = [None, *book.values("sieves")]
    for key in RESULTS.keys() - set(DUST_RATIOS):
        level = book.value(f"own_level_{key}")
        entries.terms[f"level_{key}"] = level.strip().lower() if isinstance(level, str) else level
    further = [key.removeprefix("log_") for key in book.inputs() if key.startswith("log_input_")]
    log = book.rows("log", [*_LOG, *_OF_SAMPLE, *_OF_SPECIMEN, *_OF_CORE, *further])
    entries.model_inputs = {key: book.heading(f"log_{key}") for key in further}
    entries.rows["limit"] = own_limits(book, entries)
    _add_job_mixes(book, entries)
    _add_tests(log, entries)
    if not any("tonnage" in row for row in log):
        entries.terms |= {f"every_{kind}": None for kind in KINDS}
    sizes = Counter((row.get("lot"), row["label"]) for row in entries.rows["specimen"])
    usual = Counter(size for size in sizes.values() if size <= _LARGEST_USUAL_SET).most_common(1)
    least = entries.terms["least_specimens"]
    entries.terms["most_specimens"] = max(
        3, usual[0][0] if usual else 0, least if isinstance(least, float) else 0
    )
    return entries


def own_limits(book: SavedTemplate, entries: Entries) -> list[Row]:
    """Return the own limits of a Specification sheet. Those that no production test has go into the notes."""
    rows, others = [], []
    for key in (key for key in QUANTITIES if f"own_{key}" in set(book.inputs())):
        low, high = book.values(f"own_{key}")[:2]
        if (low, high) == (None, None):
            continue
        if key in OF_SAMPLES:
            rows.append(
                {"result": RESULTS[key].word, "low": low, "high": high, "source": book.value("own_source")}
            )
        else:
            ends = [f"{word} {end}" for word, end in (("min", low), ("max", high)) if end is not None]
            others.append(f"{QUANTITIES[key].label}: {', '.join(ends)}")
    if not rows and book.value("own_source"):
        others.append(f"source: {book.value('own_source')}")
    entries.terms["notes"] = f"Own limits: {'; '.join(others)}" if others else None
    return rows


def _add_job_mixes(book: SavedTemplate, entries: Entries) -> None:
    columns = {"mix": "mix_name", "Pb": "target_Pb"} | {
        k: k for k in ("course", "contractor", "plant", "Gsb", "tolerances")
    }
    shared = {key: book.value(key) for key in ("specification", "NMAS", "design_voids")}
    spec, sizes = saved_specification(book, shared["specification"]), entries.terms["sieves"]
    has_its_band = spec and spec.band and set(spec.band.limits) <= set(sizes)
    for at in range(len(book.values("mix_name"))):
        mix = {key: book.values(column)[at] for key, column in columns.items()}
        targets = {key: book.values(f"target_{old}")[at] for old, key in _SIEVES.items()}
        limits: list[Row] = [
            {"result": key, "low": book.values(f"least_{key}")[at], "high": book.values(f"most_{key}")[at]}
            for key in OF_CORES
        ]
        results = {"Pb": RESULTS["Pb"].word} | dict(zip(_SIEVES, sizes[1:], strict=True))
        limits += [
            {"result": word, "tolerance": book.values(f"own_tolerance_{old}")[at]}
            for old, word in results.items()
        ]
        typed = [row for row in limits if any(v is not None for k, v in row.items() if k != "result")]
        if not typed and all(value is None for value in (*mix.values(), *targets.values())):
            continue
        if limits[0] not in typed:
            typed.append({"result": "compaction", "low": WAIVED})
        entries.rows["mix"].append(mix | shared | {"band": None if has_its_band else WAIVED})
        entries.rows["target"].append(targets)
        entries.rows["limit"] += [row | {"mix": mix["mix"]} for row in typed]
    entries.rows["mix"] = entries.rows["mix"] or [shared]


def _add_tests(log: list[Row], entries: Entries) -> None:
    """Add the lots and their tests. A label that two mixes used is told apart by the mix's name."""
    lots: dict[tuple[str, str], list[tuple[int, Row]]] = defaultdict(list)
    for number, row in enumerate(log, TOP + 1):
        if row:
            lots[label(row.get("mix")), label(row.get("lot"))].append((number, row))
    known = {label(mix.get("mix")) for mix in entries.rows["mix"]} - {""}
    uses, known_uses = Counter(lot for _, lot in lots), Counter(lot for mix, lot in lots if mix in known)
    for (mix, lot), rows in lots.items():
        first = rows[0][1]
        name = words(first.get("lot")) or None
        if lot and (known_uses if mix in known else uses)[lot] > 1:
            name = f"{name} ({words(first.get('mix')) or 'no mix'})"
        # Rows with an unknown mix may belong to the lot of their label, so they stay unlisted.
        if lot and (mix in known or not known_uses[lot]):
            dates = [row["date"] for _, row in rows if isinstance(row.get("date"), float)]
            entries.rows["lot"].append(
                {"lot": name, "mix": words(first.get("mix")), "date": min(dates, default=None)}
            )
        sets: dict[str, list[Row]] = defaultdict(list)
        for number, row in rows:
            sets[label(row.get("set")) or f"row {number}"].append(row)
            row["number"] = number
            noted(row, row.get("remarks"), None if lot else f"mix {row.get('mix', 'not given')}")
        cores = []
        for key, members in sets.items():
            names = {"lot": name, "label": words(members[0].get("set")) or key}
            _add_set(names, members, entries)
            cores += [_core(names, row) for row in members if row.keys() & _OF_CORE]
        entries.rows["core"] += [core | {"label": str(at)} for at, core in enumerate(cores, 1)]


def _core(names: Row, row: Row) -> Row:
    core = names | {key: row.get(key) for key in ("date", "chainage")}
    core |= {key: row.get(old) for old, key in _OF_CORE.items()}
    place = " ".join(filter(None, (row.get("set") and f"set {names['label']}", words(row.get("specimen")))))
    noted(core, place, None if _is_specimen(row) else row.get("note"))
    return core


def _is_specimen(row: Row) -> bool:
    return any(key in _OF_SPECIMEN or key.startswith("input_") for key in row)


def _add_set(names: Row, rows: list[Row], entries: Entries) -> None:
    """Add a set's specimens and its sample. A second binder or grading gets a row of its own."""
    of_mix = [
        row
        for row in rows
        if not row.keys() & _OF_CORE or row.keys() & {"tonnage", *_OF_SAMPLE} or _is_specimen(row)
    ]
    samples: list[Row] = []
    for row in of_mix:
        results = {key: row[old] for old, key in _OF_SAMPLE.items() if old in row}
        if samples and "rice" in results and samples[0].get("rice") not in (None, results["rice"]):
            results["second_rice"] = results.pop("rice")
        sample = next((s for s in samples if all(s.get(k, v) == v for k, v in results.items())), None)
        if sample is None:
            samples.append(sample := dict(names))
        sample |= results | {
            key: row[key] for key in ("date", "chainage") if key in row and key not in sample
        }
        if "tonnage" in row:
            tonnes = (sample.get("tonnes", 0.0), row["tonnage"])
            is_sum = all(isinstance(part, float) for part in tonnes)
            sample["tonnes"] = sum(tonnes) if is_sum else " + ".join(str(part) for part in tonnes if part)
        elsewhere = row.get("chainage") not in (None, sample.get("chainage")) and f"at {row['chainage']}"
        if _is_specimen(row):
            specimen = names | {"name": words(row.get("specimen")), "date": row.get("date")}
            specimen |= {
                _OF_SPECIMEN.get(k, k): v
                for k, v in row.items()
                if k in (*_OF_SPECIMEN, *entries.model_inputs)
            }
            noted(specimen, row.get("note"), elsewhere)
            entries.rows["specimen"].append(specimen)
            entries.log_rows.append(row["number"])
        else:
            noted(sample, words(row.get("specimen")), row.get("note"), elsewhere)
    entries.rows["sample"] += samples
