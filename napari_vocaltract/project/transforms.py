"""The movements that the user has chosen between named coordinate frames."""

from dataclasses import asdict

from napari_vocaltract.geometry.rigid import Rigid
from napari_vocaltract.project.store import Store


def stored_movement(store: Store, source: str, target: str) -> Rigid | None:
    row = store.find("transform", source=source, target=target)
    return Rigid(row["degrees"], row["x"], row["y"]) if row else None


def store_movement(
    store: Store, source: str, target: str, movement: Rigid | None, action: str
) -> None:
    """None forgets the one that is stored."""
    with store.editing(action):
        store.delete("transform", source=source, target=target)
        if movement:
            store.insert("transform", source=source, target=target, **asdict(movement))
