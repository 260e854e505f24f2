"""The napari panel: the only part that imports napari or Qt."""
