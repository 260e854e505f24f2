"""The rows in which a study keeps what it has computed, one of each kind."""

import json
import sqlite3
from typing import Any, Literal

from napari_vocaltract.project.study import Study

Kind = Literal["alignment", "model", "filter", "tongue", "unadapted tongue", "probe"]


def find_result(study: Study, kind: Kind) -> sqlite3.Row | None:
    return study.store.find("result", **_key(study, kind))


def result_field(study: Study, kind: Kind, expression: str = "inputs") -> str | None:
    """Return a small part of a result without loading the rest."""
    query = f"SELECT {expression} FROM result WHERE speaker = ? AND tracing_set = ? AND kind = ?"
    rows = study.store.rows(query, *_key(study, kind).values())
    return rows[0][0] if rows else None


def store_result(
    study: Study, kind: Kind, action: str, inputs: str, details: object, arrays: bytes | None = None
) -> None:
    with study.store.editing(action):
        study.store.put(
            "result", _key(study, kind), inputs=inputs, details=json.dumps(details), arrays=arrays
        )


def drop_result(study: Study, kind: Kind, action: str) -> None:
    with study.store.editing(action):
        study.store.delete("result", **_key(study, kind))


def _key(study: Study, kind: Kind) -> dict[str, Any]:
    return {"speaker": study.speaker, "tracing_set": study.tracing_set, "kind": kind}
