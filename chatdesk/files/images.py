"""Images: upright, in sRGB, no larger than a model takes, and with nothing but their pixels."""

import io
from contextlib import suppress

from PIL import Image, ImageCms, ImageFile, ImageOps, ImageStat

from chatdesk.files.forms import Converted, Form, Remark
from chatdesk.model import Attachment, Media, Model, UserError
from chatdesk.phrases import tr

_MOST_PIXELS = 100_000_000
_MOST_TOKENS = 1600  # providers scale an image down to about this
_PHOTO_FORMATS = ("JPEG", "MPO", "AVIF")

Image.MAX_IMAGE_PIXELS = None  # checked below, when it is known at what size a JPEG will be decoded


def examine(name: str, data: bytes, pages: str) -> Attachment:
    source = _open(data)
    media_type = "image/jpeg" if source.format == "MPO" else Image.MIME[str(source.format)]
    found = Attachment(name, media_type, tokens=tokens(source))
    _pixels(name, source, 64)  # damage shows only in decoding
    return found


def convert(name: str, data: bytes, pages: str, model: Model) -> Converted:
    source = _open(data)
    is_photo = source.format in _PHOTO_FORMATS
    has_frames = source.format != "MPO" and getattr(source, "is_animated", False)
    image = _opaque(_pixels(name, source, model.image_side))
    media = encode(name, image, model.image_bytes, lossless=not is_photo)
    return Converted((media,), Form.IMAGE, tokens(image), Remark.FIRST_FRAME if has_frames else None)


def thumbnail(name: str, data: bytes, side: int) -> bytes:
    return png(_opaque(_pixels(name, _open(data), side)))


def tokens(image: Image.Image) -> int:
    return min(image.width * image.height // 750 + 1, _MOST_TOKENS)


def png(image: Image.Image) -> bytes:
    return _saved(image, "PNG", compress_level=3)


def encode(name: str, image: Image.Image, most_bytes: int, *, lossless: bool = False) -> Media:
    """As PNG or JPEG, which every provider takes."""
    if lossless and len(data := png(image)) <= most_bytes:
        return Media(name, "image/png", data)
    while len(data := _saved(image, "JPEG", quality=85)) > most_bytes:
        if min(image.size) == 1:
            raise UserError(tr("{} cannot be made as small as this model needs.").format(name))
        image = ImageOps.scale(image, 0.7)
    return Media(name, "image/jpeg", data)


def _open(data: bytes) -> Image.Image:
    """A wrong checksum on a PNG's metadata is passed over, as viewers do. Missing pixels are not."""
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        return Image.open(io.BytesIO(data))
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def _pixels(name: str, image: Image.Image, side: int) -> Image.Image:
    """In RGB or RGBA."""
    image.draft(None, _fitted(image, side))
    if image.width * image.height > _MOST_PIXELS:
        raise UserError(
            tr("{} has {:,} by {:,} pixels, over the limit of {} million.").format(
                name, image.width, image.height, _MOST_PIXELS // 10**6
            )
        )
    image.load()
    with suppress(SyntaxError, TypeError, ValueError):  # broken EXIF data spoils no picture
        ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # 16 or 32 bits, which `convert` would clip to white
        image = image.convert("F")
        brightest = max(image.getextrema()) or 1
        image = image.point(lambda value: value * (255 / brightest))  # type: ignore[operator]
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode not in (mode, "CMYK"):
        image = image.convert(mode)
    image = image.resize(_fitted(image, side), Image.Resampling.LANCZOS)
    if profile:
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    return image.convert(mode)


def _fitted(image: Image.Image, side: int) -> tuple[int, int]:
    scale = min(side / max(image.size), 1)
    return round(image.width * scale) or 1, round(image.height * scale) or 1


def _opaque(image: Image.Image) -> Image.Image:
    """Providers put black or white behind an image, whichever its lines are. This puts the other."""
    if image.mode == "RGB":
        return image
    counted = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    ground = Image.new("RGB", image.size, "#303030" if counted.sum[0] > 235 * counted.count[0] else "white")
    ground.paste(image, mask=image)
    return ground


def _saved(image: Image.Image, kind: str, **options: int) -> bytes:
    image.info = {}  # Pillow would write comments and profiles back
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()
