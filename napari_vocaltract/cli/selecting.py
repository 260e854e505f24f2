"""The options that choose frames by their labels, shared by every command that takes them."""

from typing import Annotated

from typer import Option

import napari_vocaltract as vt
from napari_vocaltract.cli.options import option_group

Label = Annotated[
    list[str] | None, Option(help="Only the tokens with this label. Give it once for each.")
]
Tier = Annotated[str | None, Option(help="The labels' tier. By default, the phones.")]


def _from_options(
    label: Label = None,
    tier: Tier = None,
    midpoints: Annotated[bool, Option("--midpoints", help="Only each token's middle.")] = False,
) -> "vt.Selection":
    return vt.Selection(tuple(label or ()), tier, midpoints)


with_selection = option_group("selection", _from_options)
