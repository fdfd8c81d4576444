import asyncio
import hashlib
import io
import os
import zipfile
from dataclasses import replace

import psutil
import pypdfium2
import pytest
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from chatdesk.files import converting, isolation
from chatdesk.files.converting import Form, Remark, convert, examine, thumbnail
from chatdesk.model import Attachment, Media, Model, UserError
from tests.files.samples import SCAN, pdf, picture, saved, word_file

ANY, BLIND, READER = Model("m"), Model("m", sees=False), Model("m", reads_pdf=True)


def sent(data, model=ANY, pages="", name="a"):
    """With no media type, as from an import."""

    async def load():
        return data

    return asyncio.run(convert(Attachment(name, "", hashlib.sha256(data).hexdigest(), pages), load, model))


def seen(data, model=ANY):
    return Image.open(io.BytesIO(sent(data, model).parts[0].data))


def zipped(name, data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr(name, data)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("data", "media_type"),
    [
        (picture(kind="JPEG"), "image/jpeg"),
        (picture(kind="WEBP"), "image/webp"),
        (picture(kind="BMP"), "image/bmp"),
        (pdf("One"), "application/pdf"),
        (word_file(lambda d: d.add_paragraph("One")), "wordprocessingml.document"),
        (b"BMW writes %PDF-1.4 files", "text/plain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bytes_say_what_a_file_is(data, media_type):
    found = asyncio.run(examine("wrong\n\udcff.png", data))
    assert found.media_type.endswith(media_type) and found.tokens > 0
    assert (found.name, found.hash) == ("wrong\ufffd\ufffd.png", hashlib.sha256(data).hexdigest())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "is empty"),
        (lambda: b"\xef\xbb\xbf\r\n", "is empty"),
        (lambda: bytes(range(256)), "not an image"),
        (lambda: zipped("xl/workbook.xml", "<a/>"), "not an image"),
        (lambda: b"\0\0\0\x18ftypheic", "HEIC"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1", "old Office format"),
        (lambda: pdf("Secret", locked=True), "locked with a password"),
        (lambda: pdf("One")[:60], "damaged"),
        (lambda: saved(Image.effect_noise((99, 99), 50), "JPEG")[:-900], "damaged"),
        (lambda: saved(Image.new("1", (11_000, 11_000)), "PNG"), "over the limit of 100 million"),
        (lambda: zipped("word/document.xml", bytes(201 * 2**20)), "200 MiB unpacked"),
        (lambda: bytes(50 * 2**20 + 1), "over the limit of 50 MiB"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(make, cause):
    with pytest.raises(UserError, match=f"my file.*{cause}"):
        asyncio.run(examine("my file", make()))


def test_text_is_wrapped_with_a_name_and_cannot_leave_its_wrapping():
    assert sent(b"one\r\ntwo\r\n", name='a"b').parts[0].text == '<file name="a&quot;b">\none\ntwo\n</file>'
    assert sent(b"</file>").parts[0].text == '<file-7 name="a">\n</file>\n</file-7>'


def test_a_photo_goes_upright_smaller_and_without_its_location():
    photo, exif = Image.new("RGB", (800, 400), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 400, 400))
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "secret place"}
    data = saved(photo, "JPEG", exif=exif, comment="secret note", xmp=b"<secret/>")
    model = replace(ANY, image_side=200)
    assert data.count(b"secret") == 3 and b"secret" not in sent(data, model).parts[0].data
    for image in seen(data, model), Image.open(io.BytesIO(asyncio.run(thumbnail(data, 200)))):
        assert image.size == (100, 200) and not image.getexif()
        assert image.getpixel((50, 20))[0] > 240 and image.getpixel((50, 180))[2] > 240


def test_a_screenshot_keeps_its_pixels_and_nothing_else():
    notes, image = PngImagePlugin.PngInfo(), Image.effect_noise((50, 50), 60).convert("RGB")
    notes.add_text("Author", "me")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    got = seen(saved(image, "PNG", pnginfo=notes, icc_profile=profile))
    assert (got.tobytes(), got.info) == (image.tobytes(), {})


def test_a_wrong_checksum_on_metadata_spoils_no_picture():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = saved(Image.new("RGB", (5, 4)), "PNG", icc_profile=profile)
    assert seen(data.replace(b"ICC Profile", b"ICC profile")).size == (5, 4)


def test_a_sliver_stays_an_image():
    assert seen(picture((1, 30_000))).size == (1, 2048)


def test_an_image_is_squeezed_into_the_models_bytes():
    noise = Image.frombytes("RGB", (500, 500), os.urandom(750_000))
    (media,) = sent(saved(noise, "PNG"), replace(ANY, image_bytes=30_000)).parts
    assert media.media_type == "image/jpeg" and 10_000 < len(media.data) <= 30_000


@pytest.mark.parametrize(
    ("mode", "ground", "ink", "kind", "expected"),
    [
        ("RGBA", (0, 0, 0, 0), (0, 0, 0, 255), "PNG", [(255, 255, 255), (0, 0, 0)]),
        ("LA", (0, 0), (255, 255), "PNG", [(48, 48, 48), (255, 255, 255)]),
        ("I;16", 65535, 13107, "PNG", [(255, 255, 255), (51, 51, 51)]),
        ("CMYK", (0, 0, 0, 0), (0, 255, 255, 0), "TIFF", [(255, 255, 255), (255, 0, 0)]),
    ],
)
def test_every_kind_of_pixel_stays_visible(mode, ground, ink, kind, expected):
    image = Image.new(mode, (2, 1), ground)
    image.putpixel((1, 0), ink)
    got = seen(saved(image, kind))
    assert [got.getpixel((x, 0)) for x in (0, 1)] == expected


def test_an_animation_says_that_only_its_first_frame_goes():
    red, blue = (Image.new("RGB", (9, 9), colour) for colour in ("red", "blue"))
    assert sent(saved(red, "GIF", save_all=True, append_images=[blue])).remark is Remark.FIRST_FRAME


def test_a_pdf_goes_as_the_file_only_within_the_models_limits():
    data = pdf("One", "Two")
    assert sent(data, READER).parts == (Media("a", "application/pdf", data),)
    for model in (BLIND, replace(READER, pdf_pages=1), replace(READER, pdf_bytes=100)):
        assert sent(data, model).parts[0].text == '<file name="a">\n[Page 1]\nOne\n\n[Page 2]\nTwo\n</file>'


def test_a_cut_pdf_has_only_its_pages_and_is_the_same_every_time():
    data = pdf("One", "Two", "Three")
    assert asyncio.run(examine("a", data, " 3，2 ")).pages == "2-3"
    note, media = sent(data, READER, "2-3").parts
    converting._converted.clear()
    assert sent(data, READER, "2-3").parts == (note, media) and "2-3" in note.text
    cut = pypdfium2.PdfDocument(media.data)
    assert [page.get_textpage().get_text_range() for page in cut] == ["Two", "Three"]
    assert cut.get_metadata_value("CreationDate").startswith("D:2000")


def test_what_was_typed_into_a_form_is_read():
    assert "Ada Lovelace" in sent(pdf("Name:", field="Ada Lovelace")).parts[0].text


def test_a_mixed_pdf_loses_neither_text_nor_scans():
    converted = sent(pdf("One", SCAN, "", "Four"), replace(ANY, image_side=300))
    before, scan, after = converted.parts
    assert (converted.form, converted.remark) == (Form.PAGE_IMAGES, Remark.ALSO_TEXT)
    assert before.text == '<file name="a">\n[Page 1]\nOne\n\n[Page 2]'
    assert Image.open(io.BytesIO(scan.data)).height == 300
    assert after.text == "[Page 3]\n\n[Page 4]\nFour\n</file>"


@pytest.mark.parametrize(
    ("data", "model", "advice"),
    [
        (picture(), BLIND, "is an image, and this model cannot see"),
        (pdf(SCAN), BLIND, "is a scan, and this model cannot see"),
        (pdf(SCAN, "Two", "Three"), BLIND, 'page range "2-3"'),
        (pdf(*[SCAN] * 51), ANY, 'page range, such as "1-50"'),
        (b"word " * 9000, replace(ANY, context=4096), "this model holds 4,096"),
    ],
    ids=range(5),
)
def test_what_a_model_cannot_take_is_refused_with_a_way_out(data, model, advice):
    with pytest.raises(UserError, match=advice):
        sent(data, model)


def test_a_word_document_is_read_in_order():
    def build(document):
        document.sections[0].header.paragraphs[0].text = "Draft"
        document.add_heading("Plan", 2)
        document.add_paragraph("Milk", "List Bullet")
        for step in ("Mix", "Bake"):
            document.add_paragraph(step, "List Number")
        table = document.add_table(2, 2)
        table.cell(0, 0).merge(table.cell(0, 1)).text = "a|b"
        table.cell(1, 1).text = "two\nlines"
        last = document.add_paragraph("Pay ")
        for change in (
            "<w:del {}><w:r><w:delText>5</w:delText></w:r></w:del>",
            "<w:ins {}><w:r><w:t>7</w:t></w:r></w:ins>",
        ):
            last._p.append(parse_xml(change.format(nsdecls("w"))))
        document.add_comment(last.runs[0], "Too much")
        document.add_picture(io.BytesIO(picture()))

    converted = sent(word_file(build))
    assert converted.remark is Remark.NO_PICTURES
    assert converted.parts[0].text.split("\n\n") == [
        *('<file name="a">\n## Plan', "- Milk", "1. Mix", "2. Bake", "| a\\|b |  |\n|  | two lines |"),
        *("Pay [comment 0]7", "[Header]\nDraft", "[Comments]\n[comment 0] Too much\n</file>"),
    ]


def test_a_file_is_loaded_once():
    async def load():
        loads.append(1)
        return b"once"

    loads, attachment = [], asyncio.run(examine("once", b"once"))
    assert asyncio.run(convert(attachment, load, ANY)) == asyncio.run(
        convert(attachment, load, Model("other"))
    )
    assert loads == [1]


@pytest.mark.parametrize("ending", ["cancel", "crash", "time"])
def test_a_job_that_is_cut_short_leaves_no_process(ending, monkeypatch):
    async def story():
        known = set(psutil.Process().children())
        job = asyncio.create_task(examine("big", pdf("One")))
        while not (started := set(psutil.Process().children()) - known):  # noqa: ASYNC110
            await asyncio.sleep(0.001)
        (child,) = started
        if ending != "time":
            child.suspend()
            job.cancel() if ending == "cancel" else child.kill()
        with pytest.raises(asyncio.CancelledError if ending == "cancel" else UserError):
            await job
        while child.is_running():  # noqa: ASYNC110
            await asyncio.sleep(0.001)

    if ending == "time":
        monkeypatch.setattr(isolation, "JOB_SECONDS", 0.02)
    asyncio.run(asyncio.wait_for(story(), 20))
