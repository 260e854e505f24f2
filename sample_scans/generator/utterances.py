"""Phrases as timed phones, and the coarticulated movement through them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import gaussian_filter1d

from napari_vocaltract.geometry.types import Floats
from sample_scans.generator.phones import CONSONANTS, PHONES, REFERENCE, VOWELS, Pose

RATE = 200
PHRASES = {
    "ask_tom": "ask=ae-s-k Tom=t-aa-m to=t-ax look=l-uh-k at=ae-t the=dh-ax"
    " full=f-uh-l moon=m-uw-n",
    "green_tea": "she=sh-iy drinks=d-r-ih-ng-k-s warm=w-ao-r-m green=g-r-iy-n tea=t-iy",
    "sad_songs": "the=dh-ax girl=g-er-l sang=s-ae-ng ten=t-eh-n sad=s-ae-d songs=s-ao-ng-z",
    "three_fish": "three=th-r-iy fish=f-ih-sh swim=s-w-ih-m up=ah-p the=dh-ax pond=p-aa-n-d",
}
_SILENCE_S = 0.25
_LONG_VOWELS = ("iy", "ae", "aa", "ao", "uw", "er")
_ONSET_S = 0.1
_VELUM_SLOWNESS = 1.8

# How firmly a consonant holds the jaw, lip gap, protrusion and each tongue point. The rest
# follows the vowels around it (Öhman 1966).
_GRIPS = {
    "p m f": (0.7, 1, 0.4, (0.1,) * 7),
    "w": (0.6, 1, 0.95, (0.6, 0.6, 0.7, 0.9, 0.9, 0.7, 0.5)),
    "t d n th dh": (0.8, 0.3, 0.1, (1, 1, 0.7, 0.45, 0.3, 0.3, 0.3)),
    "s z": (0.97, 0.5, 0.2, (1, 1, 0.9, 0.7, 0.5, 0.4, 0.4)),
    "sh r": (0.9, 0.7, 0.8, (1, 1, 0.9, 0.8, 0.6, 0.6, 0.6)),
    "l": (0.5, 0.2, 0.1, (1, 1, 0.7, 0.6, 0.6, 0.6, 0.5)),
    "k g ng": (0.5, 0.2, 0.1, (0.4, 0.5, 0.7, 1, 1, 0.7, 0.4)),
}
_GRIP_OF = {
    phone: Pose(jaw, gap, protrusion, 1, 1, 0.4, np.repeat(tongue, 2)).vector
    for phones, (jaw, gap, protrusion, tongue) in _GRIPS.items()
    for phone in phones.split()
}

Interval = tuple[float, float, str]


@dataclass(frozen=True)
class Utterance:
    words: list[Interval]
    phones: list[Interval]
    seconds: float

    @property
    def times(self) -> Floats:
        return np.arange(round(self.seconds * RATE)) / RATE


def say(phrase: str) -> Utterance:
    """Time a phrase written as `word=phone-phone ...`, lengthening its last word."""
    words, phones = [], []
    now = _SILENCE_S
    entries = phrase.split()
    for index, entry in enumerate(entries):
        word, spelling = entry.split("=")
        start = now
        for phone in spelling.split("-"):
            end = round(now + _seconds(phone) * (1.3 if index == len(entries) - 1 else 1), 3)
            phones.append((now, end, phone))
            now = end
        words.append((start, now, word))
    return Utterance(words, phones, round(now + _SILENCE_S, 2))


def _seconds(phone: str) -> float:
    if phone in _LONG_VOWELS:
        return 0.19
    return 0.125 if phone in (*VOWELS, "s", "sh", "f") and phone != "ax" else 0.1


def _holds(phones: list[Interval]) -> list[Interval]:
    """Return when each consonant is at its target. One place is held right through, as in `nd`."""
    holds = []
    for (start, end, name), (*_, following) in pairwise([*phones, (0, 0, "")]):
        if name in CONSONANTS:
            same_place = any({name, following} <= set(place.split()) for place in _GRIPS)
            margin = 0.3 * (end - start)
            holds.append((start + margin, end if same_place else end - margin, name))
    return holds


def poses(utterance: Utterance, times: Floats) -> list[Pose]:
    """Glide from vowel to vowel, and let each consonant take over what it needs."""
    clock = utterance.times
    vowels = [((start + end) / 2, name) for start, end, name in utterance.phones if name in VOWELS]
    centres, names = zip((0, REFERENCE), *vowels, (utterance.seconds, REFERENCE), strict=True)
    total = PchipInterpolator(centres, [PHONES[name].vector for name in names])(clock)
    weight = np.ones_like(total)
    onsets = _ONSET_S * Pose(1, 1, 1, 1, _VELUM_SLOWNESS, 1, np.ones(14)).vector
    for start, end, name in _holds(utterance.phones):
        away = np.maximum(start - clock, clock - end)[:, None]
        grip = _GRIP_OF[name] * np.cos(np.pi / 2 * np.clip(away / onsets, 0, 1)) ** 2
        # Weighing by odds lets a full grip prevail over the other consonants of a cluster.
        odds = grip / (1.01 - grip)
        total += odds * CONSONANTS[name].vector
        weight += odds
    track = gaussian_filter1d(total / weight, 0.011 * RATE, axis=0, mode="nearest")
    return [Pose.from_vector(vector) for vector in PchipInterpolator(clock, track)(times)]
