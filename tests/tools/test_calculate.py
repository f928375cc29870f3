import pytest

from lodger.core.errors import ToolError
from lodger.core.tools import Effect, ToolContext
from lodger.core.turn import Submission, Turn
from lodger.tools.calculate import calculate_tool
from lodger.tools.paths import Paths
from lodger.tools.tables.layout import MOST_CHARACTERS
from tests.support.workbench import put
from tests.tools.test_documents import cell, row, xlsx

SPENDING = """date,category,shop,Amount
2026-02-27,fuel,Shell,60
2026-03-02,groceries,Marks and Spencer,41.25
2026-03-09,Fuel,Esso,70.50
2026-03-20,fuel,Shell,51.50
2026-04-01,rent,Landlord,"1,500.00"
"""
LOG = """2026-03-01T10:00:00 GET /a 500 no such file or directory
2026-03-01T10:00:01 GET /page500 200
2026-03-02T10:00:02 GET /b 200 1500

2026-03-02T10:00:03 POST /c 500
"""


def prepare(bench, expression, **args):
    turn = Turn(1, Submission("test", "hello"), 0.0)
    context = ToolContext(turn, bench.workspace, False, bench.room, frozenset(), None, None)
    return calculate_tool(Paths(bench.settings)).prepare({"expression": expression} | args, context)


async def over(bench, content, expression, where="", name="t.csv"):
    put(bench.workspace / name, content)
    return (await prepare(bench, expression, path=name, where=where).run()).text


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1+0.2", "= 0.3"),
        ("15% of 80", "= 12"),
        ("80 + 15%", "= 92"),
        ("80 - 15% of 80", "= 68"),
        ("25% off $80", "= 60"),
        ("10 % 3", "= 1"),
        ("3x4 × 2 ÷ 8", "= 3"),
        ("2^10", "= 1024"),
        ("-2^2", "= -4"),
        ("£1,234.50 * 2", "= 2469"),
        ("1,000,000 / 1,000", "= 1000"),
        ("1.234,50 + 12,5", "= 1247"),
        ("0,125 * 8", "= 1"),
        ("max(100,200)", "= 200"),
        ("min(1,200, 1,300)", "= 1200"),
        ("round(2.675,2)", "= 2.68"),
        ("round(2.5) + abs(-1)", "= 4"),
        ("sqrt(144) + 2(3+4)", "= 26"),
        ("1/3*3", "= 1"),
        ("2/3", "≈ 0.6666666667"),
        ("round(1000 * (1 + 0.05/365)^3650, 2)", "= 1648.66"),
        ("2^1000", "≈ 1.071508607e+301"),
    ],
)
async def test_arithmetic_is_exact_and_forgiving(bench, expression, result):
    action = prepare(bench, f"{expression} =")
    assert (await action.run()).text == f"{expression} {result}"
    assert action.read_only


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("9^9^9^9", "too large"),
        ("round(1, 10^50)", "too large"),
        ("1/0", "divides by zero"),
        ("sqrt(-1)", "negative"),
        ("2026-03-05 - 2026-01-01", "date"),
        ("sum(amount)", "give its path"),
        ("'a' * 9", "Use numbers"),
        ("sqrt.__name__", "Use numbers"),
        ("(" * 400 + "1" + ")" * 400, "Use numbers"),
        ("", "Give an expression"),
    ],
)
async def test_arithmetic_refuses_in_plain_words(bench, expression, words):
    with pytest.raises(ToolError, match=words):
        await prepare(bench, expression).run()


@pytest.mark.parametrize(
    ("expression", "where", "said"),
    [
        ("sum(amount)", "fuel", 'The sum of Amount over the 3 rows of t.csv with "fuel" is 182.'),
        ("sum(fuel)", "", 'The sum of Amount over the 3 rows of t.csv with "fuel" is 182.'),
        ("Total of cost", "", "The sum of Amount over the 5 rows of t.csv is 1723.25."),
        ("avg(amont)", "fuel", "is about 60.67."),
        ("max(amount)", "2026-03", 'is 70.50, in the row "2026-03-09, Fuel, Esso, 70.50".'),
        ("min(amount) where shop = shell", "", "is 51.50, in the row"),
        ("count", "", "t.csv has 5 rows."),
        ("count(*)", "grocery", '1 of the 5 rows of t.csv has "grocery".'),
        ("count", "500", "0 of the 5"),
        ("count", "amount > 55 and category != 'rent'", "2 of the 5"),
        ("count", "date >= 2026-03 and date <= 2026-03", "3 of the 5"),
        ("count", "date = 2026-03", "3 of the 5"),
        ("count", "shop = Marks and Spencer", "1 of the 5"),
        ("count", "rent or fuel", "4 of the 5"),
        ("sum(amount)", "wine", '0 of the 5 rows of t.csv have "wine".'),
        ("rows", "esso", ":\ndate, category, shop, Amount\n2026-03-09, Fuel, Esso, 70.50"),
    ],
)
async def test_a_table_is_counted_totalled_and_filtered(bench, expression, where, said):
    assert said in await over(bench, SPENDING, expression, where)


@pytest.mark.parametrize(
    ("content", "total"),
    [
        ("item;amount\na;12,5\nb;1.234,50\nc;1.000\n", "2247."),
        ("item\tamount\na\t$1,234.50\nb\t($4.50)\n", "$1230."),
        ("My costs,\n\nitem,amount\na,1\n,\nb,2\n", "3."),
        ("Account,123\nitem,amount\na,1\nb,2\n", "3."),
        ("a,1\nb,2\n", "3."),
        ("```csv\nitem,amount\n,(EUR)\na,１．５\nb,2\n```\n", "3.5."),
        ("amount\n1,5\n2,25\n", "3.75."),
        ("item,amount\na,1\nb,2\nTotal,3\n", "3, leaving out 1 row of totals."),
        ("tag,was,amount\nmo,a,1\ndi,b,2\nSumme,,3\n", "3, leaving out 1 row of totals."),
        ("item,amount\na,1\nb,2\nc,n/a\n", "3, leaving out 1 row with no number."),
        ("item;amount\r\né;1 200,5\r\n".encode("utf-16"), "1200.5."),
    ],
)
async def test_tables_as_people_save_them(bench, content, total):
    assert (await over(bench, content, "sum(amount)")).endswith(f" is {total}")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("item;amount\na;1.234\nb;7\n", "Line 2 .* may be 1.234 or 1234"),
        ("item,amount\na,1\nb,2\nc,1,234.50\n", "Line 4 .* more cells"),
        ("item,amount\na,1\nb,2\nc,3-4\n", "Line 4 .* not one number"),
        ('item,amount\na,1\n"b,2\nc,3\n', "Line 3 .* quote"),
        ("item,amount\na,$1\nb,€2\n", "mixes units"),
        ("item,amount\na,5k\nb,300\n", "mixes units"),
        ("item,net,tax\na,1,2\n", "no column amount. The columns are: item, net, tax."),
        pytest.param("1\n" * (MOST_CHARACTERS // 2 + 1), "over 5,000,000", id="large"),
    ],
)
async def test_doubt_is_an_error_and_never_a_wrong_total(bench, content, words):
    with pytest.raises(ToolError, match=words):
        await over(bench, content, "sum(amount)")


async def test_a_file_that_is_no_table_has_lines(bench):
    async def count(where):
        return await over(bench, LOG, "count", where, "web.log")

    assert await count("500") == '2 of the 4 lines of web.log have "500".'
    assert (await count("post 500")).startswith("1 of")
    assert (await count("2026-03-02")).startswith("2 of")
    assert (await count("GET file or directory")).startswith("1 of")
    with pytest.raises(ToolError, match="only the words"):
        await count("status > 400")
    with pytest.raises(ToolError, match="not one number"):
        await over(bench, LOG, "sum", name="web.log")
    total = await over(bench, "2026-03-01 tea 2.50\ncake: 4\n10\n", "sum", name="a.txt")
    assert total == "The sum of the numbers over the 3 lines of a.txt is 16.50."


async def test_listed_rows_fit_the_room(bench):
    bench.room = 200
    text = await over(bench, "a line\n" * 500, "rows", name="a.log")
    assert len(text) <= 200
    assert text.endswith("more are not shown.]")


async def test_a_file_keeps_its_trust_even_in_an_error(bench):
    file = put(bench.workspace / "uploads/t.csv", SPENDING)
    action = prepare(bench, "count", path="uploads/t.csv")
    assert action.effects == (Effect("read", str(file)),)
    assert action.untrusted
    assert not prepare(bench, "count", path="t.csv").untrusted
    with pytest.raises(ToolError, match="does not exist"):
        await prepare(bench, "count", path="absent.csv").run()


async def test_the_sheet_with_the_column_is_used_and_named(bench):
    costs = row(cell("cost")) + row(cell(1.125, "A2")) + row(cell(2, "A3"))
    book = xlsx(Notes=row(cell("hello")), May=costs)
    assert await over(bench, book, "sum(cost)", name="a.xlsx") == (
        "The sum of cost over the 2 rows of a.xlsx (sheet May) is 3.125."
    )
