"""The workspace that the everyday errands share."""

import io
import tomllib
import zipfile
from functools import cache
from importlib import resources

_OFFICE = "http://schemas.openxmlformats.org"
_SHEET = f"{_OFFICE}/spreadsheetml/2006/main"
_RELATION = f"{_OFFICE}/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


@cache
def household() -> dict[str, bytes]:
    texts = tomllib.loads(
        resources.files(__package__).joinpath("household.toml").read_text("utf-8")
    )
    return {name: text.encode() for name, text in texts.items()} | {
        "papers/warranty.pdf": _pdf(
            "Dishwasher warranty", "Serial number: DW-58213", "Covered until 14 August 2031"
        ),
        "papers/tenancy.docx": _word(
            "Tenancy agreement",
            "The monthly rent is 1140 euros.",
            "The tenant must give 7 weeks of notice before leaving.",
        ),
        "papers/meters.xlsx": _excel(
            ("month", "electricity kWh", "gas kWh"),
            ("January", 312, 1480),
            ("February", 287, 1265),
            ("March", 241, 930),
        ),
    }


def _pdf(*lines: str) -> bytes:
    text = "BT /F1 12 Tf 16 TL 72 720 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        "/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    )
    size = len(objects) + 1
    body, index = "%PDF-1.4\n", f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode()


def _word(*paragraphs: str) -> bytes:
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def _excel(*rows: tuple[str | int, ...]) -> bytes:
    def cell(place: str, value: str | int) -> str:
        if isinstance(value, int):
            return f'<c r="{place}"><v>{value}</v></c>'
        return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'

    def row(number: int, values: tuple[str | int, ...]) -> str:
        cells = (cell(f"{chr(ord('A') + at)}{number}", value) for at, value in enumerate(values))
        return f'<row r="{number}">{"".join(cells)}</row>'

    def relation(kind: str, target: str) -> str:
        return (
            f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship '
            f'Id="rId1" Type="{_RELATION}/{kind}" Target="{target}"/></Relationships>'
        )

    data = "".join(row(number, values) for number, values in enumerate(rows, 1))
    parts = {
        "[Content_Types].xml": (
            f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_SHEET_TYPE}.sheet.main+xml"/>'
            f'<Override PartName="/xl/sheet.xml" ContentType="{_SHEET_TYPE}.worksheet+xml"/>'
            "</Types>"
        ),
        "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relation("worksheet", "sheet.xml"),
        "xl/workbook.xml": (
            f'<workbook xmlns="{_SHEET}" xmlns:r="{_RELATION}"><sheets>'
            '<sheet name="Readings" sheetId="1" r:id="rId1"/></sheets></workbook>'
        ),
        "xl/sheet.xml": f'<worksheet xmlns="{_SHEET}"><sheetData>{data}</sheetData></worksheet>',
    }
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return saved.getvalue()
