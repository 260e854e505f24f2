import numpy as np
import pytest
import soundfile

import napari_vocaltract as vt
from napari_vocaltract.io.spectrogram import TOP_HZ, view_sound


@pytest.fixture
def beep(tmp_path):
    """A minute of silence, with 2 kHz from 30 to 30.1 s."""
    seconds = np.arange(60 * 16_000) / 16_000
    sound = np.sin(2 * np.pi * 2000 * seconds) * (np.abs(seconds - 30.05) < 0.05) / 2
    soundfile.write(tmp_path / "a.wav", sound, 16_000)
    return vt.open_audio(tmp_path / "a.wav")


def test_a_tone_lies_at_its_time_and_frequency(beep):
    view = view_sound(beep, 29.9, 30.2, 300)
    assert np.flatnonzero(view.high > 0.5)[[0, -1]].tolist() == [100, 199]
    heard = np.flatnonzero(view.darkness.max(axis=0) > 0.9)
    assert heard[[0, -1]] == pytest.approx([100, 199], abs=1.5)
    row = view.darkness[:, 150].argmax()
    assert TOP_HZ * (1 - row / len(view.darkness)) == pytest.approx(2000, abs=70)


def test_a_long_stretch_keeps_a_brief_sound_and_silence_beyond_the_ends(beep):
    view = view_sound(beep, -20, 80, 500)
    assert view.darkness is None
    assert np.flatnonzero(view.high).tolist() == [250]
