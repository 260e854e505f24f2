"""What the names that labs give their sensors mean."""

import re
from dataclasses import dataclass

from napari_vocaltract.animation.recording import Role, usual_role


@dataclass(frozen=True)
class Meaning:
    role: Role
    coil: str = ""
    """Our name for it, if the lab's name alone settles that."""
    rank: int = 0
    """A tongue coil's usual place behind the tip."""


_TONGUE = "(?:t|tongue)"
_SIDE = "(?:l|r|left|right)"
_MEANINGS = {
    "ul|ulip|upperlip|uplip|lipupper": Meaning("lip", "UL"),
    "ll|llip|lowerlip|lowlip|liplower": Meaning("lip", "LL"),
    "li|jaw|jw|j|ja|lj|mni|mani|mi|lowerincisors?|lowerteeth|mandible|chin": Meaning("jaw", "LI"),
    "v|ve|vel|velum|softpalate": Meaning("velum", "V"),
    f"{_TONGUE}(?:t|tip|a|apex)|tip": Meaning("tongue", rank=1),
    f"{_TONGUE}(?:bl|blade|f|front)|blade": Meaning("tongue", rank=2),
    f"{_TONGUE}(?:m|mid|middle|c|centre|center)\\d?": Meaning("tongue", rank=3),
    f"{_TONGUE}(?:b|bo|body)\\d?": Meaning("tongue", rank=4),
    f"{_TONGUE}(?:d|do|dors|dorsum)\\d?|dorsum": Meaning("tongue", rank=5),
    f"{_TONGUE}(?:r|rear|back|root)": Meaning("tongue", rank=6),
    f"ref.*|.*ref|head.*|ui|upperincisors?|uj|max|maxilla|bn|nose.*|nas|nasion|bridge|forehead"
    f"|{_SIDE}?(?:ear|ma|mast|mastoid){_SIDE}?|le|re": Meaning("reference"),
    f"tl|ml|mr|lc|lm|mnm|manm|.*(?:side|lat|lateral|corner|molar|left|right)\\d*"
    f"|(?:jaw|lip|mouth|tb|td){_SIDE}": Meaning("off-midline"),
}
_NUMBERED = re.compile(r"(?:ch|chan|channel|s|sensor|coil|.*p\d+ch)?\d+")
_PLATE = re.compile(r"os|ms|bp.*|bite.*|occ.*|plate.*")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def meaning_of(name: str) -> Meaning:
    plain = _plain(name)
    if usual_role(plain.upper()) == "tongue":
        return Meaning("tongue", plain.upper(), int(plain[1:]))
    found = (meaning for pattern, meaning in _MEANINGS.items() if re.fullmatch(pattern, plain))
    return next(found, Meaning("unknown"))


def is_numbered(name: str) -> bool:
    """Say whether a name is only a channel's or a port's number."""
    return bool(_NUMBERED.fullmatch(_plain(name)))


def is_on_bite_plate(name: str) -> bool:
    return bool(_PLATE.fullmatch(_plain(name)))
