"""A pydicom plugin that decodes lossless JPEG and JPEG-LS, which archives use, by imagecodecs.

The module's public names other than the first two functions are those that pydicom asks for.
"""

from functools import cache

from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

DECODER_DEPENDENCIES = dict.fromkeys(
    [uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes],
    ("imagecodecs",),
)


def can_decode(syntax: uid.UID) -> bool:
    try:
        return decoder_for(syntax).is_available
    except NotImplementedError:
        return False


@cache
def decoder_for(syntax: uid.UID) -> Decoder:
    if not is_available(syntax):
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("imagecodecs", (__name__, "decode_frame"))
    return decoder


def is_available(syntax: uid.UID) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    is_ls = runner.transfer_syntax in uid.JPEGLSTransferSyntaxes
    samples = (imagecodecs.jpegls_decode if is_ls else imagecodecs.jpeg8_decode)(data)
    if runner.samples_per_pixel > 1:
        runner.set_option("planar_configuration", 0)
        if not is_ls:
            runner.set_option("photometric_interpretation", "RGB")
    return samples.astype(runner.pixel_dtype).tobytes()
