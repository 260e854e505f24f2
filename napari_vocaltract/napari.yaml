name: napari-vocaltract
display_name: Vocal tract
