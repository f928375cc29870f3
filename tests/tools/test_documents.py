import io
import zipfile
from email.message import EmailMessage

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from lodger.core.errors import ToolError
from lodger.tools.document_formats import LARGEST_UNPACKED
from lodger.tools.documents import file_text
from tests.support.workbench import put

OFFICE = "http://schemas.openxmlformats.org"
SHEET = f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
OPEN = "urn:oasis:names:tc:opendocument:xmlns"


def names(**pairs):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in pairs.items()}
    )


def pdf(*pages, password=None, padding=0):
    writer, file = PdfWriter(), io.BytesIO()
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        page[NameObject("/Resources")] = names(Font=names(F=font))
        content.set_data(f"BT /F 9 Tf 9 700 Td ({text}) Tj ET".encode() + b" " * padding)
        page.replace_contents(content.flate_encode(1))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xlsx(**sheets):
    listed = (f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
    kind = f"{OFFICE}/officeDocument/2006/relationships"
    links = (f'<Relationship Id="{n}" Type="{kind}/worksheet" Target="{n}.xml"/>' for n in sheets)
    book = f'<Relationship Id="b" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
    styles = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 14, 46))
    members = {
        "_rels/.rels": f"<Relationships>{book}</Relationships>",
        "xl/workbook.xml": (
            f'<workbook {SHEET} xmlns:r="{kind}"><sheets>{"".join(listed)}</sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": f"<Relationships>{''.join(links)}</Relationships>",
        "xl/styles.xml": f"<styleSheet {SHEET}><cellXfs>{styles}</cellXfs></styleSheet>",
    }
    for name, rows in sheets.items():
        members[f"xl/{name}.xml"] = f"<worksheet {SHEET}><sheetData>{rows}</sheetData></worksheet>"
    return zipped(members)


def cell(value, place="A1", style=0):
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
    return f'<c r="{place}" s="{style}"><v>{value}</v></c>'


def row(*cells):
    return f"<row>{''.join(cells)}</row>"


async def test_the_pages_of_a_pdf_follow_each_other(bench):
    lines = [f"Clause {number} " + "x" * 90 for number in range(1, 9)]
    put(bench.workspace / "lease", pdf(*lines))
    bench.room = 420
    first = await bench.text("read_file", path="lease")
    assert first.splitlines()[:4] == [*lines[:3], ""]
    assert first.endswith("offset 4.]")
    second = await bench.text("read_file", path="lease", offset=4)
    assert second.splitlines()[:3] == lines[3:6]
    assert second.endswith("offset 7.]")
    assert (await bench.text("read_file", path="lease", offset=-2)).splitlines() == lines[6:]


def test_a_pdf_that_opens_without_a_password_is_read(tmp_path):
    assert file_text(put(tmp_path / "a.pdf", pdf("Rent is due", password="")), 7) == "Rent is"


async def test_word_gives_its_tables_in_place_and_its_tracked_changes_as_accepted(bench):
    document = docx.Document()
    paragraph = document.add_paragraph("Due in ")
    for change in ("<w:del {}><w:r><w:delText>May</w:delText></w:r></w:del>",
                   "<w:ins {}><w:r><w:t>June</w:t></w:r></w:ins>"):  # fmt: skip
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Prices"
    table.cell(1, 0).text, table.cell(1, 1).text = "Café", "4"
    document.add_paragraph("Thanks")
    document.save(bench.workspace / "Offer.DOCX")
    text = await bench.text("read_file", path="Offer.DOCX")
    assert text == "Due in June\nPrices\nCafé | 4\nThanks\n"


def test_a_sheet_is_csv(tmp_path):
    values = [cell("Lee, Ann"), cell(3, "B1"), cell(0.1 + 0.2, "C1"), cell(45352, "D1", 1)]
    book = xlsx(Costs=row(*values, cell(1.5, "E1", 2)), Unused="")
    text = file_text(put(tmp_path / "a.xlsx", book), 99)
    assert text == '"Lee, Ann",3,0.3,2024-03-01,36:00:00\n'


def test_several_sheets_are_named(tmp_path):
    book = put(tmp_path / "a.xlsx", xlsx(May=row(cell(1)), June=row(cell(2))))
    assert file_text(book, 99) == "# May\n1\n# June\n2\n"


def test_an_open_document_sheet_is_read(tmp_path):
    content = (
        f'<office:document-content xmlns:office="{OPEN}:office:1.0" xmlns:table="{OPEN}:table:1.0">'
        '<table:table table:name="A"><table:table-row><table:table-cell office:value-type="float" '
        'office:value="7"/></table:table-row></table:table></office:document-content>'
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert file_text(put(tmp_path / "a.ods", zipped(members)), 99) == "7\n"


def test_text_under_an_office_name_is_text(tmp_path):
    assert (
        file_text(put(tmp_path / "bank.xls", "né\t4\r\nb\t5\r\n".encode("utf-16")), 6) == "né\t4\nb"
    )


async def test_a_page_is_read_as_text_and_leads_to_its_source(bench):
    html = "<h1>Menu</h1><script>x()</script><p>Soup &amp; bread</p>"
    put(bench.workspace / "a.html", html)
    text = await bench.text("read_file", path="a.html")
    assert text == "[For the HTML, read view-source:a.html]\nMenu\nSoup & bread"
    assert await bench.text("read_file", path="view-source:a.html") == html
    assert await bench.verdict("read_file", path="view-source:../home/.env") == "deny"


@pytest.mark.parametrize(("body", "subtype"), [("Счёт", "plain"), ("<p>Счёт</p>", "html")])
async def test_mail_is_decoded_and_untrusted(bench, body, subtype):
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["X-Spam"] = "Zoë <z@a.example>", "Café", "no"
    mail.set_content(body, subtype, charset="koi8-r", cte="base64")
    mail.add_attachment(b"\0", "application", "pdf", filename="reçu.pdf")
    put(bench.workspace / "a.eml", mail.as_bytes())
    output = await bench.call("read_file", path="a.eml")
    expected = "From: Zoë <z@a.example>\nSubject: Café\nAttachments: reçu.pdf\n\nСчёт"
    expected += "\n\n[Attachment: reçu.pdf]\nIt is a binary file, so it has no text to show."
    assert (output.text.strip(), output.untrusted) == (expected, True)
    assert (await bench.call("read_file", path="view-source:a.eml")).untrusted


LOCKED_OFFICE = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
REFUSED = {
    "scan.pdf": (lambda: pdf(""), "a scan"),
    "locked.pdf": (lambda: pdf("x", password="secret"), "locked with a password"),
    "locked.docx": (lambda: LOCKED_OFFICE, "locked with a password"),
    "cut.pdf": (lambda: pdf("x")[:200], "is broken"),
    "cut.xlsx": (lambda: xlsx(A="")[:200], "is broken"),
    "other.docx": (lambda: zipped({"a": "b"}), "is broken"),
    "bomb.pdf": (lambda: pdf("x", padding=100_000_000), "too large"),
    "bomb.docx": (lambda: zipped({"a": bytes(LARGEST_UNPACKED + 1)}), "too large"),
    "sparse.xlsx": (lambda: xlsx(A=row(cell(1)) + row(cell(2, "XFD1048576"))), "too large"),
    "tall.xlsx": (lambda: xlsx(A=row(cell(1)) + row(cell(2, "Z1048576"))), "too large"),
    "photo.png": (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_has_no_text_is_named_and_prints_nothing(tmp_path, capfd, name):
    make, words = REFUSED[name]
    with pytest.raises(ToolError, match=f"^{name} .*{words}"):
        file_text(put(tmp_path / name, make()), 99)
    assert capfd.readouterr() == ("", "")


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "link").symlink_to(put(tmp_path / "a", "text"))
    with pytest.raises(ToolError, match="Can't read link"):
        file_text(tmp_path / "link", 99)
