"""Changes that someone might make to a finished PDF. Each takes a `pypdf.PdfWriter`."""

from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, FloatObject, NameObject, TextStringObject

SUMMARY = 1  # the index of its page
VERDICT = [57, 715, 540, 750]  # where the verdict stands on it
BLANK = [300, 5, 400, 20]


def pdf_object(value):
    """Text that starts with a slash is a name."""
    if isinstance(value, dict):
        return DictionaryObject({NameObject(key): pdf_object(item) for key, item in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(pdf_object, value))
    if isinstance(value, str):
        return NameObject(value) if value.startswith("/") else TextStringObject(value)
    return FloatObject(value) if isinstance(value, int | float) else value


def replace_in_attachment(writer, name, old, new):
    (file,) = (each for each in writer.attachment_list if each.name == name)
    assert old in file.content
    file.pdf_object["/EF"]["/F"].set_data(file.content.replace(old, new))


def set_contents(writer, page, content):
    stream = DecodedStreamObject()
    stream.set_data(content)
    writer.pages[page][NameObject("/Contents")] = writer._add_object(stream)


def draw(writer, operators, page=SUMMARY):
    set_contents(writer, page, b"q\n" + writer.pages[page].get_contents().get_data() + b"\nQ\n" + operators)


def annotate(writer, subtype, box=VERDICT, **entries):
    entries = {"/Type": "/Annot", "/Subtype": subtype, "/Rect": box} | {f"/{k}": v for k, v in entries.items()}
    page = writer.pages[SUMMARY]
    page[NameObject("/Annots")] = ArrayObject([*page.get("/Annots", []), writer._add_object(pdf_object(entries))])


def sign(writer, box):
    """The field that a signature makes, without the cryptography."""
    annotate(writer, "/Widget", box, FT="/Sig", T="Signature", V={"/Type": "/Sig", "/ByteRange": [0, 1, 2, 3]})


def set_in_root(writer, key, value):
    writer.root_object[NameObject(key)] = pdf_object(value)


def retitle_in_xmp(writer):
    stream = writer.root_object["/Metadata"]
    stream.set_data(stream.get_data().replace(b"A small model", b"An approved model"))


def rename_bookmark(writer):
    writer.root_object["/Outlines"]["/First"]["/First"][NameObject("/Title")] = TextStringObject("Approved")


def swap_pages(writer):
    third, fourth = (writer.pages[i].get_contents().get_data() for i in (2, 3))
    set_contents(writer, 2, fourth)
    set_contents(writer, 3, third)
