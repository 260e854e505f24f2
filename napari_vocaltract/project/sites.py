"""Where in a project a picture is."""

from typing import NamedTuple


class Site(NamedTuple):
    """One picture: a frame of a view."""

    view: int
    frame: int
