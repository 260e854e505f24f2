import napari
import pytest

from napari_vocaltract.gui.plugin import open_panel
from tests.gui.user import User


@pytest.fixture
def new_user(qtbot):
    """Open real windows with the panel. qtbot turns an error in any slot into a failure."""
    users = []

    def start():
        viewer = napari.Viewer()
        users.append(User(viewer, open_panel(viewer)))
        return users[-1]

    yield start
    for user in users:
        user.close()


@pytest.fixture
def user(new_user):
    return new_user()
