"""Text tables as query tools, R and people write them: what surrounds the rows, and quotes that go wrong."""

import csv
import io
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen import RefusedError
from reportgen.data.options import Source
from reportgen.data.readers.text import text_table
from reportgen.data.reading import Wanted
from tests.support import typed_files
from tests.support.runs import one, people, run

pytestmark = pytest.mark.usefixtures("project")
NAMES = ["age", "dose", "smoker", "plan", "y"]
CLEAN = people(60)[NAMES]
ROWS = [[str(cell) for cell in row] for row in CLEAN.to_numpy().tolist()]
HEADER = ",".join(NAMES) + "\n"
BODY = "".join(",".join(row) + "\n" for row in ROWS)
TEXT = HEADER + BODY
SUMS = f"{CLEAN.age.sum()},{CLEAN.dose.sum():.2f},{CLEAN.smoker.sum()},,{CLEAN.y.sum()}\n"


def read(content, names=NAMES, **options):
    Path("saved.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return typed_files.read("saved.txt", *names, **options)


def cells(table, names=NAMES):
    columns = [table.frame[name] for name in names]
    return [
        [None if column.missing[row] else column.text(column.values[row]) for column in columns]
        for row in range(table.frame.size)
    ]


def assert_clean(content, **options):
    table = read(content, **options)
    assert cells(table) == cells(read(TEXT))
    assert table.frame.size == 60
    return table


def lines(rows, pattern):
    return "".join(pattern.format(*row, number=number) + "\n" for number, row in enumerate(rows, 1))


def with_notes(notes, position=5):
    """The table with a column of notes, written as they are given."""
    rows = [NAMES, *ROWS]
    texts = ["note", *(notes.get(line, "ok") for line in range(2, 62))]
    return "".join(
        ",".join([*row[:position], text, *row[position:]]) + "\n" for row, text in zip(rows, texts, strict=True)
    )


BOX = "+-----+------+--------+-------+---+\n"
IN_BOX = "| {:>3} | {:>4} | {:>6} | {:<5} | {} |"
ALIGNED = "{:>5} {:>6} {:>6} {:<8} {}"
SURROUNDED = {
    "sqlcmd": f"{HEADER}---,----,------,----,-\n{BODY}\n(60 rows affected)\n",
    "sqlcmd with trimmed spaces": lines([NAMES, ["---", "----", "------", "----", "-"], *ROWS], "{} {} {} {} {}"),
    "Management Studio": f"{TEXT}\n(60 rows affected)\n\nCompletion time: 2026-03-31T10:15:00.123+02:00\n",
    "psql": lines([NAMES], " {} | {} | {} | {} | {}")
    + "-----+------+--------+-------+---\n"
    + lines(ROWS, " {:>3} | {:>4} | {:>6} | {:<5} | {}")
    + "(60 rows)\n\n",
    "mysql": BOX + lines([NAMES], IN_BOX) + BOX + lines(ROWS, IN_BOX) + BOX + "60 rows in set (0.00 sec)\n",
    "SQL*Plus": "\n"
    + lines([NAMES, ["-----", "------", "------", "--------", "-"], *ROWS], ALIGNED)
    + "\n60 rows selected.\n\nSQL> spool off\n",
    "Markdown": lines([NAMES, ["--:", "--:", "--:", ":--", "--:"], *ROWS], "| {} | {} | {} | {} | {} |"),
    "a total in words": f"{TEXT}\n\nTotal amount funded: 1437969475\n",
    "a source with a comma": f"{TEXT}Source: Registry, 2026\n",
    "remarks saved from a sheet": f"{TEXT},,,,\nConfidential,,,,\nPrepared by,Finance,,,\n,,,,\n",
    "a trailer record": f"{TEXT}TRL,60\n",
    "a comment": f"{TEXT}# end of extract",
    "a total in a column of numbers": f"{TEXT}Total,{SUMS.partition(',')[2]}",
    "a total in a column of text": TEXT + SUMS.replace(",,", ",Grand Total,"),
    "sums with no label": TEXT + SUMS,
    "Ctrl-Z on its own line": f"{TEXT}\x1a\r\n",
    "Ctrl-Z after the last value": TEXT.rstrip() + "\x1a",
    "UTF-16 with a footer and Ctrl-Z": f"{TEXT}(60 rows)\n\x1a".replace("\n", "\r\n").encode("utf-16"),
    "write.table": lines([NAMES], '"{}" "{}" "{}" "{}" "{}"') + lines(ROWS, '"{number}" {} {} {} "{}" {}'),
    "write.table with commas": lines([NAMES], '"{}","{}","{}","{}","{}"') + lines(ROWS, '"{number}",{},{},{},"{}",{}'),
    "write.table with named rows": " ".join(NAMES) + "\n" + lines(ROWS, '"case {number}" {} {} {} "{}" {}'),
    "write.table with tabs and no quotes": "\t".join(NAMES) + "\n" + lines(ROWS, "{number}\t{}\t{}\t{}\t{}\t{}"),
    "write.table with tabs and named rows": "\t".join(NAMES) + "\n" + lines(ROWS, '"c{number}"\t{}\t{}\t{}\t"{}"\t{}'),
    "write.table of sorted rows": " ".join(NAMES) + "\n" + lines(ROWS, "{0}{number:02} {0} {1} {2} {3} {4}"),
    "write.table with commas and no quotes": HEADER + lines(ROWS, "{number},{},{},{},{},{}"),
    "a count": f"{TEXT}N = 60\n",
    "a source with as many commas as a row": f"{TEXT}Source: Registry, extract of May, second version, final, signed\n",
    "a total and a mean": TEXT + SUMS.replace(",,", ",Total,") + "50.5,1.1,0.3,Mean,0.4\n\n",
    "a frame as R prints it": lines([NAMES], "   " + ALIGNED) + lines(ROWS, "{number:<2} " + ALIGNED),
    "spaces and tabs": lines([NAMES, *ROWS], '{}   {} {}\t"{}"  {} '),
    "a title that names the columns": f"age dose smoker plan y\n{TEXT}",
}


@pytest.mark.parametrize("form", SURROUNDED)
def test_what_surrounds_a_table_is_left_out(form):
    assert_clean(SURROUNDED[form])


def test_the_report_says_what_was_left_out():
    Path("saved.csv").write_text(SURROUNDED["Management Studio"])
    assert one(run(data={"path": "saved.csv"}), "sources")["read_as"].endswith("line 1; footer: 2 lines left out)")
    assert read(SURROUNDED["write.table"]).how["row names"] == "left out"
    assert set(read(TEXT + "\n\n").how) == {"format", "encoding", "separator", "header"}


def test_a_footer_is_found_beyond_the_lines_that_are_sampled():
    assert read(HEADER + BODY * 300 + "\n(18,000 rows affected)\n", separator=",").frame.size == 18_000


def test_a_table_with_fewer_rows_than_its_footer_counts_is_refused():
    with pytest.raises(RefusedError, match="counts 1,061 rows, but the table has 60"):
        read(f"{TEXT}\n(1,061 rows affected)\n")


@pytest.mark.parametrize("last", ["68,0.8,1,Non", "68", "\n68,0.8,1,Non", "68,0.8,1,Basic,1,extra"])
def test_a_last_row_that_is_broken_is_no_footer(last):
    with pytest.raises(RefusedError, match=r"^Line 6[23] has \d values? where the table has 5"):
        read(TEXT + last)


def test_a_remark_among_the_rows_is_refused_by_its_line():
    with pytest.raises(RefusedError, match=r"^Line 62 has 1 value where the table has 5: 'Second half'"):
        read(f"{TEXT}Second half\n{BODY}")


@pytest.mark.parametrize("last", ["Total,50,1.5,1,Plus,1", "Notes Ltd: East,50,,,Plus,1", "Acme,,,,,"])
def test_a_last_row_is_kept_whatever_its_name(last):
    named = f"firm,{HEADER}" + "".join(f"Firm {'x' * i},{','.join(row)}\n" for i, row in enumerate(ROWS))
    assert read(named + last).frame.size == 61


@pytest.mark.parametrize("level", ["Total", "Average", "All"])
@pytest.mark.parametrize("sorted_rows", [1, 2, 80])
def test_rows_of_a_level_that_is_named_like_a_total_are_kept(level, sorted_rows):
    assert read(HEADER + BODY * 10 + f"50,1.5,1,{level},1\n" * sorted_rows).frame.size == 600 + sorted_rows
    assert read(f"{HEADER}50,1.5,1,{level},1\n{BODY}50,,1,{level},1\n").frame.size == 62


@pytest.mark.parametrize("label", ["Total", "All", "Portfolio", "Sum of all grades", ""])
def test_the_total_of_a_table_of_counts_is_left_out(label):
    counts = "grade;n;defaults;pd\nA;1.000;2;0,002\nB;1.500;18;0,01\nC;800;40;0,05\nD;300;40;0,12\n"
    table = read(f"{counts}{label};3.600;100;0,0278\n", names=["grade", "n", "defaults", "pd"])
    assert table.frame["n"].values.tolist() == [1000, 1500, 800, 300]
    assert table.frame["grade"].levels == tuple("ABCD")


def test_sums_are_checked_against_the_whole_of_a_long_table():
    sums = f"{CLEAN.age.sum() * 20},,,,{CLEAN.y.sum() * 20}\n"
    assert read(HEADER + BODY * 20 + sums).frame.size == 1200
    assert read(HEADER + BODY * 21 + sums).frame.size == 1261


@pytest.mark.parametrize("row", ["{name},{ward},{y}", "{ward},{y}", "{year},{ward},{y}", "{name},{ward},{y},fine"])
def test_ditto_marks_on_adjacent_lines_are_refused_however_little_else_a_row_has(row):
    names = row.format(name="name", ward="ward", y="y", year="year")
    rows = [
        row.format(
            name="n" * (i % 50 + 1), ward='"' if i in (700, 701) else "AB"[i % 2], y=i % 3 // 2, year=2020 + i // 450
        )
        for i in range(900)
    ]
    with pytest.raises(RefusedError, match="quote on line 702 runs on to line 703"):
        read("\n".join([names, *rows]), names=["ward", "y"])


def test_a_last_row_of_large_numbers_is_kept_unless_they_are_the_sums():
    assert read(f"{TEXT}{CLEAN.age.sum() + 30},,,,\n").frame.size == 61


def test_a_stray_word_in_the_last_row_is_refused_and_not_dropped():
    with pytest.raises(RefusedError, match="'unknown' in data row 61"):
        read(TEXT + "unknown,0.5,,Plus,1\n")


def test_columns_of_fixed_width_keep_their_gaps_and_spaces():
    rows = [["50", "", "1", "Gold Two", "1"], ["", "0.5", "0", "", "0"]]
    table = read(lines([NAMES, ["-----", "------", "------", "--------", "-"], *rows, *ROWS], ALIGNED))
    assert cells(table)[:2] == [["50", None, "1", "Gold Two", "1"], [None, "0.5", "0", None, "0"]]


def test_two_spaces_in_what_r_wrote_are_an_empty_cell():
    table = read(SURROUNDED["write.table"] + '"61" 50  1 "Gold Two" 1\n')
    assert cells(table)[-1] == ["50", None, "1", "Gold Two", "1"]


@pytest.mark.parametrize(
    "content",
    [
        "id\t" + "\t".join(NAMES) + "\n" + lines(ROWS, "{number}\t{}\t{}\t{}\t{}\t{}\t0"),
        '"id",' + HEADER + lines(ROWS, '"{number}","{}","{}","{}","{}","{}","0"'),
        "\t".join(NAMES) + "\n" + lines(ROWS, "{}\t{}\t{}\t{}\t{}\t0"),
        '"firm",' + HEADER + lines(ROWS, '"Firm {number}",{},{},{},"{}",{}').replace(".", ","),
    ],
)
def test_a_header_that_lacks_its_last_name_is_not_taken_for_row_names(content):
    with pytest.raises(RefusedError, match=r"The header names \d columns, but the rows have \d values"):
        read(content)


WITHOUT_HEADER = {
    "commas": BODY,
    "commas and spaces": BODY.replace(",", ", ") + "\n",
    "a byte-order mark before a quote": ("\ufeff" + lines(ROWS, '"{}",{},{},{},{}')),
    "semicolons and decimal commas": BODY.replace(",", ";").replace(".", ","),
    "aligned": lines(ROWS, ALIGNED),
    "single spaces": BODY.replace(",", " "),
    "trailing separators": BODY.replace("\n", ",\n"),
    "a comment first": f"|1x3 Cross validator\n{BODY}",
    "the header after all": TEXT.upper()[: len(HEADER)] + BODY,
}


@pytest.mark.parametrize("form", WITHOUT_HEADER)
def test_the_spec_names_the_columns_of_a_file_without_a_header(form):
    assert_clean(WITHOUT_HEADER[form], columns=NAMES)


def test_the_spec_can_replace_a_header():
    assert_clean(f"Title\nV1,V2,V3,V4,V5\n{BODY}", columns=NAMES, header_row=2)


@pytest.mark.parametrize("columns", [NAMES[1:], [*NAMES, "more"]])
def test_too_few_or_too_many_names_are_refused(columns):
    with pytest.raises(RefusedError, match=f"data.columns names {len(columns)} columns, but the rows have 5 values"):
        read(BODY, names=["y"], columns=columns)


def test_a_file_without_a_header_points_to_the_key():
    with pytest.raises(RefusedError, match=r"no column 'age'.*name its columns in data.columns"):
        read(BODY)
    with pytest.raises(RefusedError, match=r"Did you mean 'age'\?$"):
        read(TEXT, names=["agee", "y"])


@pytest.mark.parametrize("position", [0, 2, 5])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("notes", "says"),
    [
        ({20: '"Acme Ltd'}, "quote on line 20 is not closed"),
        ({2: '"Acme Ltd', 40: '"Acme, Ltd"'}, "quote on line 2 is not closed"),
        ({61: '"Acme Ltd'}, "quote on line 61 is not closed"),
        ({20: '"', 45: '"'}, "quote on line 20 runs on to line 45"),
        ({20: '"', 21: '"'}, "quote on line 20 runs on to line 21"),
        ({20: '"pipe 12""', 21: '"valve"'}, "quote on line 20 is not closed"),
        ({20: '"Acme', 30: 'pipe 12"'}, "quote on line 20 runs on to line 30"),
    ],
)
def test_a_quote_that_would_swallow_rows_is_refused_by_its_line(notes, says, line_end, position):
    with pytest.raises(RefusedError, match=says):
        read(with_notes(notes, position).replace("\n", line_end))


def test_a_runaway_quote_is_found_in_the_header_after_padding_and_late_in_a_long_file():
    with pytest.raises(RefusedError, match="quote on line 1 "):
        read(with_notes({30: '"'}).replace("note", '"note'))
    with pytest.raises(RefusedError, match="quote on line 20 runs on to line 45"):
        read(with_notes({20: '"', 45: '"'}).replace(",", ", "))
    plain = with_notes({})
    with pytest.raises(RefusedError, match="quote on line 80 is not closed"):
        read(plain + with_notes({20: '"Acme'}).partition("\n")[2] + plain.partition("\n")[2] * 4000)


def test_a_file_that_quotes_nothing_can_say_so():
    table = assert_clean(with_notes({20: '"', 45: '"Acme'}), quoted=False, names=[*NAMES, "note"])
    assert sorted(table.frame["note"].levels) == ['"', '"Acme', "ok"]


@pytest.mark.parametrize("position", [0, 2, 5])
@pytest.mark.parametrize(
    "note",
    [
        'pipe 12"',
        '"pipe 12"""',
        '"called twice,\nno answer"',
        '"Flat 2\nBlock B, 12 High Street, Old Town, Leeds, West Yorkshire, UK"',
        '"a, b, c, d, e, f\ng, h, i, j, k, l\n\nTotal: 2 calls"',
        '"He said ""no"".\n(2 rows affected)\n"',
    ],
)
def test_inch_marks_and_real_line_breaks_lose_no_row(note, position):
    assert_clean(with_notes({2: note, 30: note, 61: note}, position))


def test_a_note_that_holds_rows_can_be_vouched_for():
    content = with_notes({20: '"see\n50,1.5,1,Plus,1,ok\n51,1.5,1,Plus,1,ok"'})
    with pytest.raises(RefusedError, match="If those lines are one value, set it to true"):
        read(content)
    assert_clean(content, quoted=True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.dictionaries(st.integers(2, 61), st.text('a" ', min_size=1, max_size=4), max_size=4), st.integers(0, 5))
def test_stray_quotes_never_lose_a_row_in_silence(notes, position):
    try:
        table = read(with_notes(notes, position))
    except RefusedError as error:
        refused = str(error)
    else:
        assert cells(table) == cells(read(TEXT))
        return
    assert "quote" in refused


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.dictionaries(st.integers(2, 61), st.text('ab," \n', max_size=25), max_size=4), st.integers(0, 5))
def test_any_properly_quoted_note_is_read(notes, position):
    def quoted(note):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="").writerow([note])
        return text.getvalue()

    assert_clean(with_notes({line: quoted(note) for line, note in notes.items()}, position))


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["Inf", "-Inf", "NA", "0.5"], [float("inf"), float("-inf"), None, 0.5]),
        (["+inf", "-Infinity", "", "0,5"], [float("inf"), float("-inf"), None, 0.5]),
        (["Inf", "Inf", "Inf", "Ant"], ["Inf", "Inf", "Inf", "Ant"]),
    ],
)
def test_infinity_is_a_number_among_numbers_and_a_word_among_words(column, expected):
    x = read("x;y\n" + "".join(f"{cell};1\n" for cell in column), names=["x", "y"]).frame["x"]
    values = [x.text(value) if x.kind == "category" else value for value in x.values]
    assert [None if gap else value for value, gap in zip(values, x.missing, strict=True)] == expected


def test_a_file_whose_name_is_not_utf_8():
    path = os.fsdecode(b"pr\xeats.csv")
    Path(path).write_text(TEXT)
    assert text_table.read(Path(path), Source(), Wanted(NAMES)).n_rows == 60
