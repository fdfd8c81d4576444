"""An attachment's bytes, and the words for how it goes to a model."""

from chatdesk.files.forms import Converted, Form, Remark
from chatdesk.model import Attachment, UserError
from chatdesk.store import parts
from chatdesk.store.database import Database
from chatdesk.ui.words import tr


async def load(db: Database, attachment: Attachment) -> bytes:
    if attachment.hash is None:
        raise UserError(tr("{} was imported without its content.").format(attachment.name))
    return await db.read_long(parts.blob, attachment.hash)


def describe(converted: Converted) -> str:
    forms = {
        Form.IMAGE: tr("As an image"),
        Form.PDF: tr("As the file"),
        Form.TEXT: tr("As text"),
        Form.PAGE_IMAGES: tr("As page images"),
    }
    remarks = {
        Remark.NO_PICTURES: tr("As text, without its pictures"),
        Remark.FIRST_FRAME: tr("As an image of its first frame"),
        Remark.ALSO_TEXT: tr("As text and page images"),
    }
    form = remarks[converted.remark] if converted.remark else forms[converted.form]
    return tr("{} · ~{:,} tokens").format(form, int(float(f"{converted.tokens:.2g}")))
