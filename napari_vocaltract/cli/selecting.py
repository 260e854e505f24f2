"""The options that choose frames by their labels, shared by every command that takes them."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.cli.options import option_group

if TYPE_CHECKING:
    from napari_vocaltract.project.selection import Selection

Label = Annotated[
    list[str] | None, Option(description="Only the tokens with this label. Give it once for each.")
]
Tier = Annotated[str | None, Option(description="The labels' tier. By default, the phones.")]


def _from_options(
    label: Label = None,
    tier: Tier = None,
    midpoints: Annotated[
        bool, Option("--midpoints", description="Only each token's middle.")
    ] = False,
) -> Selection:
    return vt.Selection(tuple(label or ()), tier, midpoints)


with_selection = option_group("selection", _from_options)
