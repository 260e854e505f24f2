"""The tracker's constants, one set for each modality. Lengths are in millimetres."""

from dataclasses import dataclass

from napari_vocaltract.choices import Modality


@dataclass(frozen=True)
class Lighting:
    """How grey levels become local contrast."""

    cell: float
    gamma: float
    blur: float
    surroundings: float
    evenness: float
    """How far dim regions are raised to the contrast of bright ones, from 0 to 1."""


@dataclass(frozen=True)
class Carrying:
    """How optical flow brings the keys' points to a picture."""

    lighting: Lighting
    refinements: int
    """The rounds of variational refinement of the flow."""
    local_trust: float
    overall_trust: float
    """The powers by which a key's weight falls with its mismatch near a point, and overall."""
    agreement: float
    """A key whose point lands this far from the others' counts half."""


@dataclass(frozen=True)
class Seeking:
    """How a boundary is sought across a curve."""

    lighting: Lighting
    step: float
    profile: float
    """How far to each side of a boundary its look is learned."""
    reach: float
    sharing: float
    """How far along the curve a boundary looks the same."""
    pooling: float
    """The share of the whole curve's look in each point's."""
    ridge: float
    weight: float
    slant: float
    """The usual change of offset from one handle to the next."""
    stiffness: float
    rounds: int
    choosiness: float
    """How strongly the best supported of the found curves is preferred."""
    short: float
    """A curve this long is half the flow's and half the search's. The flow suits small things."""
    flow_say: float
    """The power of a source's weight in the flow that counts towards that choice."""


@dataclass(frozen=True)
class Doubting:
    """The powers and factors in `expected_error`, fitted to people's tracings."""

    scale: float
    spread: float
    dissent: float
    ends: float
    few_keys: float


@dataclass(frozen=True)
class Style:
    carrying: Carrying
    seeking: Seeking
    doubting: Doubting
    steadying_s: float
    """The time over which a film's curves are averaged."""


STYLES: dict[Modality, Style] = {
    "mri": Style(
        Carrying(
            Lighting(cell=1.5, gamma=0.4, blur=0.6, surroundings=30.0, evenness=0.8),
            refinements=3,
            local_trust=1.0,
            overall_trust=0.8,
            agreement=3.0,
        ),
        Seeking(
            Lighting(cell=1.2, gamma=0.25, blur=0.5, surroundings=20.0, evenness=0.3),
            step=1.0,
            profile=5.0,
            reach=14.0,
            sharing=16.0,
            pooling=0.6,
            ridge=0.15,
            weight=1.1,
            slant=3.0,
            stiffness=0.03,
            rounds=1,
            choosiness=0.6,
            short=42.0,
            flow_say=0.8,
        ),
        doubting=Doubting(scale=0.54, spread=0.75, dissent=0.33, ends=0.5, few_keys=0.65),
        steadying_s=0.018,
    ),
    "ultrasound": Style(
        Carrying(
            Lighting(cell=2.0, gamma=1.0, blur=0.8, surroundings=10.0, evenness=0.85),
            refinements=0,
            local_trust=1.0,
            overall_trust=2.5,
            agreement=3.0,
        ),
        Seeking(
            Lighting(cell=0.6, gamma=1.0, blur=0.4, surroundings=6.0, evenness=0.7),
            step=0.5,
            profile=8.0,
            reach=8.0,
            sharing=8.0,
            pooling=0.1,
            ridge=0.1,
            weight=1.0,
            slant=0.8,
            stiffness=0.15,
            rounds=2,
            choosiness=1.0,
            short=0.0,
            flow_say=0.5,
        ),
        doubting=Doubting(scale=0.57, spread=1.35, dissent=0.18, ends=0.7, few_keys=0.5),
        steadying_s=0.008,
    ),
}
