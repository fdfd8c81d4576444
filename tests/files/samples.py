"""Files to attach, made on the spot."""

import hashlib
import io
import zlib

import docx
from PIL import Image

SCAN = object()


def saved(image, kind, **options):
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def picture(size=(60, 40), colour="red", kind="PNG"):
    return saved(Image.new("RGB", size, colour), kind)


def word_file(build):
    build(document := docx.Document())
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def pdf(*pages, locked=False, field=""):
    """Each page is some lines of text, or SCAN. `field` is typed into a form on the first."""
    pixels = zlib.compress(bytes(range(256)) * 16)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % (b"/AcroForm<</Fields[5 0 R]>>" if field else b""),
        b"<</Type/Pages/Count %d/Kids[%s]>>"
        % (len(pages), b" ".join(b"%d 0 R" % (6 + 2 * n) for n in range(len(pages)))),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        _stream(
            pixels, b"/Subtype/Image/Width 64/Height 64/BitsPerComponent 8/ColorSpace/DeviceGray/Filter/Fl"
        ),
        b"<</Subtype/Widget/FT/Tx/T(name)/V(%s)/DA(/F 12 Tf)/Rect[72 100 300 120]/F 4>>" % field.encode(),
    ]
    for page in pages:
        form = b"/Annots[5 0 R]" if field and len(objects) == 5 else b""
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R%s" % (len(objects) + 2, form)
            + b"/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>>>"
        )
        if page is SCAN:
            objects.append(_stream(b"612 0 0 792 0 0 cm /I Do"))
        else:
            lines = "".join(f"({line})'" for line in page.splitlines())
            objects.append(_stream(f"BT /F 12 Tf 14 TL 72 740 Td {lines} ET".encode()))
    data, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    key = hashlib.sha256(b"no password gives this").hexdigest().encode()
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>" % (key, key) if locked else b""
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (len(objects) + 1, b"".join(offsets))
    end = b"trailer<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, lock, len(data))
    return bytes(data + table + end)


def _stream(data, entries=b""):
    return b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(data), data)
