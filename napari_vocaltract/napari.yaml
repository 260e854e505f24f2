name: napari-vocaltract
display_name: Vocal tract
categories: [Annotation, Segmentation, Visualization]
contributions:
  commands:
    - id: napari-vocaltract.panel
      title: Trace, model and animate the vocal tract
      python_name: napari_vocaltract.gui.panel:Panel
    - id: napari-vocaltract.reader
      title: Open scans, recordings, contours or a project
      python_name: napari_vocaltract.gui.plugin:get_reader
    - id: napari-vocaltract.sample
      title: Open the synthetic speaker
      python_name: napari_vocaltract.gui.plugin:sample_study
  widgets:
    - command: napari-vocaltract.panel
      display_name: Study
  readers:
    # Not "*": napari would then ask which plugin to use for every file of any kind.
    - command: napari-vocaltract.reader
      filename_patterns:
        ["*.vocaltract", "*.nii", "*.nii.gz", "*.dcm", "*.ima", "*[0-9][0-9]",
         "*.avi", "*.mp4", "*.mov", "*.mkv", "*.png", "*.jpg", "*.jpeg", "*.bmp", "*.tif", "*.tiff",
         "*.ult", "*.param", "*.csv", "*.tsv", "*.txt", "*.con", "*.mat", "*.json", "*.roi", "*.zip",
         "*.ema", "*.pos", "*.txy", "*.dat", "*.t_tip", "*.textgrid", "*.lab"]
      accepts_directories: true
  sample_data:
    - key: synthetic-speaker
      command: napari-vocaltract.sample
      display_name: Synthetic speaker (MRI and EMA)
