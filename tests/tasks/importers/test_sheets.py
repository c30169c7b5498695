import re
from datetime import date
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest

from pytest_vlm.core.errors import TaskError, UsageError

RECEIPTS = [
    {"vendor": "Café, Nord", "date": "2024-01-15", "total": 1234.5, "zip": "007"},
    {"vendor": "None", "date": "2024-02-03", "total": 8, "zip": "10115"},
]
CLEAN = """file,vendor,date,total,zip
a.png,"Café, Nord",2024-01-15,1234.5,007
b.png,None,2024-02-03,8,10115
"""
SAVED = {
    "clean": CLEAN,
    "notepad": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Receipts, 2024\nExported by:,me\n,,,,\n" + CLEAN,
    "gaps and a total": CLEAN.replace("\nb", "\n\n,,,,\nb") + "Total,,,1242.5,\n,,,1242.5,\n",
    "header again": CLEAN.replace("\nb", "\nfile,vendor,date,total,zip\nb"),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "german": "sep=;\nBeleg;vendor;date;total;zip\nA.PNG;Café, Nord;15.01.2024;1.234,50 €;007\n"
    "b;None;3.2.24;8,00 €;10115\n",
    "american": 'File Name,vendor,date,total,zip\nC:\\Scans\\a.png, "Café, Nord",1/15/2024,'
    '"$1,234.50","=""007"""\nb.png ,None,2/3/2024,$8.00,10115\n',
    "tabs": "img\tvendor\tdate\ttotal\tzip\na\tCafé, Nord\tJan 15th, 2024\t1 234,5\t007\n"
    "b\tNone\t3-Feb-24\t８\t10115\n",
    "serial dates": CLEAN.replace("2024-01-15", "45306").replace("2024-02-03", "45325"),
}


@pytest.fixture
def sheet(write, imported):
    def sheet(text, **options):
        return imported(write("a.png", "b.png", "c.png", **{"sheet.csv": text}), **options)

    return sheet


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        for row in rows:
            (book[name] if name in book else book.create_sheet(name)).append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_sheet_however_saved_gives_the_same_tasks(sheet, text):
    tasks = sheet(text)
    assert [task.expected for task in tasks] == RECEIPTS
    assert [(t.id, t.media[0].name) for t in tasks] == [("a", "data/a.png"), ("b", "data/b.png")]
    assert '{"vendor": string, "date": "YYYY-MM-DD", "total": number' in tasks[0].prompt


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("file,total\n", "no rows"),
        ("a.png,3\nb.png,4\n", "sheet.csv:1: there is no header"),
        ("file,total\na.png,8,37\n", "sheet.csv:2: more cells than the header"),
        ('file,total\na.png,"8\nb.png,9\n', "sheet.csv:2: a quoted cell doesn't end"),
        ("file,total,Total\na.png,1,2\n", "two columns are named 'Total'"),
        ("file,total\n\nz.png,3\n", "sheet.csv:3: file 'z.png' not found"),
        ("file;total\na.png;1.234\n", "sheet.csv:2: '1.234' could be 1.234 or 1234"),
        ("file,date\na.png,01/02/2024\n", "could be 2024-02-01 or 2024-01-02: give --dates"),
        ("file,total\na.png,#REF!\n", "spreadsheet error #REF!"),
        ("file,total\na.png,1\na.png,2\n", "sheet.csv:3: the same file has another answer"),
        ("file,question,answer\na.png,Who?,x\n,Why?,y\n", "sheet.csv:3: `file` is empty"),
        ("file,question,x,y\na.png,Who?,1,2\n", "--answer-column"),
        ("file,question,A,B,answer\na.png,Who?,x,y,C\n", "'C' is none of the options"),
        ("vendor,total\nACME,3\n", "--media-column"),
        ("file,total\na.png,3€\n".encode("cp1252"), "--encoding cp1252"),
        ("file,total\na.png,3\n".encode("utf-16"), "--encoding utf-16"),
        ("front,back,total\na.png,b.png,3\n", "front, back each hold pictures"),
        ("before,after,question,answer\na.png,b.png,What?,x\n", "--media-column for each"),
        ('file,answer\na.png,"{""t"": 1"\n', "sheet.csv:2: `answer` starts as JSON"),
        ("a.png,scan,3\nb.png,photo,4\n", "sheet.csv:1: there is no header"),
        ("file,question,response,reference\na.png,Who?,x,y\n", "which of response, reference"),
        ("file,output,model\na.png,x,y\n", "which of output, model"),
        ('file,bbox\na.png,"[10,20,50,60]"\n', "--scorer box"),
        ("file,date\na.png,15/03/68\n", "could be in 1968 or 2068"),
        ('file,answer\na.png,"{""t"": NaN}"\n', "sheet.csv:2: "),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(sheet, tmp_path, text, message):
    with pytest.raises(TaskError, match=re.escape(message)):
        sheet(text)
    assert not (tmp_path / "tasks").exists()


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("file;total\na.png;1.234\n", {"decimal": ","}, [1234]),
        ("file;total\na.png;1.234\nb.png;8,37\n", {}, [1234, 8.37]),
        ("file,total\na.png,(3.50)\nb.png,−2\nc.png,12%\n", {}, [-3.5, -2, 12]),
        ("file,date\na.png,01/02/2024\n", {"dates": "mdy"}, ["2024-01-02"]),
        ("file,date\na.png,01/02/2024\n", {"dates": "text"}, ["01/02/2024"]),
        ("file,date\na.png,01/02/2024\n", {"prompt": "When?"}, ["01/02/2024"]),
        ("file,total\na.png,3€\n".encode("cp1252"), {"encoding": "cp1252"}, [3]),
        ("file,total\na.png,3.50\n", {"scorer": "exact"}, ["3.50"]),
        ("file,total\nz.png,1\na.png,2\n", {"skip_missing": True}, [2]),
        ("file,total\na.png,1\nb.png,2\n", {"limit": 1}, [1]),
        ("file,x,y\na.png,1,2\n", {"answer_columns": ("Y",)}, [2]),
        ("file,date\na.png,01.02.2024\n", {"dates": "mdy"}, ["2024-01-02"]),
        ("file,date\na.png,01.15.2024\n", {"dates": "mdy"}, ["2024-01-15"]),
        ("file,date\na.png,01.02.2024\n", {}, ["2024-02-01"]),
        ("file,birth date\na.png,15/03/65\nb.png,15/03/05\n", {}, ["1965-03-15", "2005-03-15"]),
        ("file,expiry\na.png,15/03/34\n", {}, ["2034-03-15"]),
        ("file,sort code\na.png,20-12-34\n", {}, ["20-12-34"]),
        ("file,version\na.png,1.2.24\n", {}, ["1.2.24"]),
        ("file,date code\na.png,24015\n", {}, ["24015"]),
        ("file,total\na.png,Rs. 500\nb.png,RM12\nc.png,MXN$5\n", {}, [500, 12, 5]),
        ("file,question,response,ground truth\na.png,Who?,old,me\n", {}, ["me"]),
        ("file,question,answer,ground truth\na.png,Who?,old,me\n", {}, ["me"]),
        ("file,output,expected\na.png,old,me\n", {}, ["me"]),
        ("file,instruction,output\na.png,Say who.,me\n", {}, ["me"]),
        ("file,reference,total\na.png,X1,3\n", {}, [{"reference": "X1", "total": 3}]),
        ("file,problem,severity\na.png,rust,low\n", {}, [{"problem": "rust", "severity": "low"}]),
        ("file,problem,solution\na.png,Find x.,3\n", {}, [3]),
        ('file,shop,sizes\na.png,x,"[1, 2]"\n', {}, [{"shop": "x", "sizes": [1, 2]}]),
        ("file,invoice no\na.png,4711\n", {}, ["4711"]),
        ("file,card\na.png,4111111111111111111\n", {}, ["4111111111111111111"]),
        (
            "file,shop,tip\na.png,x,n/a\nb.png,,2\n",
            {},
            [{"shop": "x", "tip": None}, {"shop": None, "tip": 2}],
        ),
        ("file,question,answer\na.png,A?,007\na.png,B?,7.5\nb.png,C?,NA\n", {}, ["007", 7.5, "NA"]),
        ('file,question,answer\na.png,Which?,"1,2"\n', {}, ["1,2"]),
        (
            "file,question,choices,answer\na.png,Q,x|y,y\nb.png,Q,\"['u', 'v']\",(a)\n",
            {},
            ["B", "A"],
        ),
    ],
)
def test_values(sheet, text, options, expected):
    assert [task.expected for task in sheet(text, **options)] == expected


def test_one_column_is_asked_for_by_its_name(sheet):
    (task,) = sheet("file,total,notes,category\na.png,8.37,creased,Food & Drink\n")
    assert task.prompt.startswith("What is the total")
    assert (task.scoring["type"], task.metadata) == ("numeric", {"notes": "creased"})
    assert task.tags == ("food___drink",)


def test_what_is_left_out_or_odd_is_said(sheet, imported):
    assert len(sheet("file,total\na.png,1\nb.png,\n")) == 1
    assert "having no answer: sheet.csv:3" in imported.notes
    assert "In no task: b.png, c.png" in imported.notes
    sheet("file,total\na.png,1\nb.png,2\nc.png,about 3\n", overwrite=True)
    assert "`total` is no number, and stays text: sheet.csv:4" in imported.notes


def test_an_unknown_column(sheet):
    with pytest.raises(UsageError, match="did you mean 'total'"):
        sheet(CLEAN, answer_columns=("totl",))


def test_a_cell_may_hold_several_files_or_a_url(sheet):
    tasks = sheet("image,answer\na.png; b.png,x\nhttps://example.test/a,y\n")
    assert [len(task.media) for task in tasks] == [2, 1]
    assert tasks[1].media[0].location == "https://example.test/a"


def test_a_name_is_never_matched_by_guess(write, imported):
    source = write("cats/1.png", "dogs/1.png", "dogs/007.png")
    for name, message in ("1.png", "could be any of"), ("cats/007.png", "not found"):
        with pytest.raises(TaskError, match=message):
            imported(write(**{"s.csv": f"file,answer\n{name},x\n"}))
    write(**{"s.csv": "file,answer\nD:\\old\\Dogs\\1.png,x\n7,y\n"})
    assert [t.media[0].name for t in imported(source)] == ["data/dogs/1.png", "data/dogs/007.png"]


def test_nothing_is_overwritten(sheet):
    sheet(CLEAN)
    with pytest.raises(UsageError, match="--overwrite"):
        sheet(CLEAN)


def test_two_sheets_need_a_choice(write, imported, tmp_path):
    source = write("a.png", **{"x.csv": "file,n\na,1\n", "y.csv": "file,n\na,2\n", "~$y.xlsx": ""})
    with pytest.raises(UsageError, match=r"\(x.csv, y.csv\): choose one with --sheet"):
        imported(source)
    assert imported(source, sheet=source / "y.csv")[0].expected == 2


def test_excel(write, imported):
    path = write("a.png", "b.png") / "book.xlsx"
    rows = [
        ["Receipts"],
        [],
        [None, "file", "vendor", "date", "total", "zip"],
        [None, "a.png", "Café, Nord", date(2024, 1, 15), 1234.4 + 0.1, 7],
        [None, "b.png", "None", date(2024, 2, 3), 8.0, 10115],
    ]
    book = workbook(path, Readme=[["How to fill this in"]], Data=rows)
    book["Data"]["F4"].number_format = "000"
    book.save(path)
    assert [task.expected for task in imported(path.parent)] == RECEIPTS


def test_excel_merged_cells_and_percentages(write, imported):
    path = write("a.png") / "book.xlsx"
    rows = [["file", "question", "answer"], ["a.png", "Tax?", 0.19], [None, "Who?", "me"]]
    book = workbook(path, Data=rows, Old=rows)
    book["Data"].merge_cells("A2:A3")
    book["Data"]["C2"].number_format = "0%"
    book.save(path)
    with pytest.raises(TaskError, match="--worksheet"):
        imported(path)
    tasks = imported(path, worksheet="Data")
    assert [(task.id, task.expected) for task in tasks] == [("a", 19), ("a-2", "me")]


def test_excel_with_a_stray_cell_far_away(write, imported, monkeypatch):
    monkeypatch.setattr("pytest_vlm.tasks.importers.workbook.MAX_CELLS", 100)
    path = write("a.png") / "book.xlsx"
    workbook(path, Data=[["file", "total"], ["a.png", 3], [None] * 50 + ["x"]])
    with pytest.raises(TaskError, match="reaches row 3 and column 51"):
        imported(path)


def test_two_pictures_a_row(sheet):
    [task] = sheet("front,back,total\na.png,b.png,3\n", media_columns=("front", "back"))
    assert [media.name for media in task.media] == ["data/a.png", "data/b.png"]


def test_a_file_named_twice_or_as_the_answer_is_one_picture(sheet):
    [task] = sheet("name,path,question,answer\na.png,data/a.png,Which is next?,b.png\n")
    assert (len(task.media), task.expected) == (1, "b.png")


def test_labels_that_differ_in_case_are_one_class(sheet):
    tasks = sheet("file,label\na.png,cat\nb.png,Cat\nc.png,dog\n")
    assert {task.options for task in tasks} == {("cat", "dog")}


@pytest.mark.parametrize(("yes", "no"), [("Yes", "no"), ("TRUE", "FALSE")])
def test_a_flag_is_asked_for_in_its_own_words(sheet, yes, no):
    tasks = sheet(f"file,damaged\na.png,{yes}\nb.png,{no}\n")
    assert tasks[0].prompt.endswith(f"damaged? Answer {yes.lower()} or {no.lower()}.")


def test_brackets_mean_a_minus_only_in_a_column_of_amounts(sheet):
    assert sheet("file,question,answer\na.png,Which equation?,(3)\n")[0].expected == "(3)"
    assert sheet("file,total\na.png,(3)\n", overwrite=True)[0].expected == -3


@pytest.mark.parametrize(
    "text",
    [
        "file,kind,total\na.png,scan,3\nb.png,photo,4\nc.png,email,5\n",
        "file,kind,total\na,scan,3\nb,photo,4\nc,email,5\n",
        "url,kind\nhttps://x.test/a,email\nhttps://x.test/b,scan\nhttps://x.test/c,photo\n",
        "Beleg;Betrag\nIMG_0001;8,37\nIMG_0002;1,00\nc;2,00\n",
        "Receipts\nimage,total\nimage.png,1\nb,2\nc,3\n",
    ],
)
def test_a_row_that_names_a_file_is_never_the_header(write, sheet, text):
    write("IMG_0001.png", "IMG_0002.png", "image.png")
    assert len(sheet(text)) == 3


@pytest.mark.parametrize("count", [20, 30])
def test_labels_are_classes_only_if_they_repeat(write, imported, count):
    rows = "".join(f"{n}.png,AB-{max(n, 1)}X\n" for n in range(count))
    source = write(*(f"{n}.png" for n in range(count)), **{"s.csv": f"file,label\n{rows}"})
    task = imported(source)[0]
    assert (task.options, task.scoring["type"]) == ((), "exact")
    assert "AB-" not in task.prompt


@pytest.mark.parametrize("options", [{"scorer": "choice"}, {"limit": 2}])
def test_few_labels_can_still_be_classes(sheet, options):
    text = "file,label\na.png,cat\nb.png,dog\n" + "c.png,dog\n" * ("limit" in options)
    assert sheet(text, **options)[0].options == ("cat", "dog")


@pytest.mark.parametrize("cell", ["8,37", "8,37 €", "1.234,50", "8.37", "(3,50)", "15/01/2024"])
@pytest.mark.parametrize("column", [True, False])
def test_under_the_users_question_the_cell_itself_is_right(sheet, imported, cell, column):
    if column:
        [task] = sheet(f"file;question;answer\na.png;Summe?;{cell}\n")
    else:
        [task] = sheet(f"file;answer\na.png;{cell}\n", prompt="Summe?")
    told = " Write the number with a comma as the decimal mark." * ("decimal" in task.scoring)
    assert (task.prompt, imported.score(task, cell)) == (f"Summe?{told}", 1)


@pytest.mark.parametrize("options", [{"prompt_column": "q"}, {"prompt": "When?"}])
def test_a_date_cell_is_asked_for_in_the_form_expected(write, imported, options):
    path = write("a.png") / "book.xlsx"
    workbook(path, Data=[["file", "q", "answer"], ["a.png", "When?", date(2024, 1, 15)]])
    [task] = imported(path, **options)
    assert (task.prompt, task.expected) == ("When? Write the date as YYYY-MM-DD.", "2024-01-15")


def test_json_is_asked_for_under_the_users_question(sheet, imported):
    [task] = sheet("file,question,x,y\na.png,Where?,1,2\n", answer_columns=("x", "y"))
    assert task.prompt.endswith('in this form: {"x": number, "y": number}.')
    [task] = sheet('file,question,answer\na.png,Which?,"[1, 2]"\n', overwrite=True)
    assert "JSON" in task.prompt
    assert (imported.score(task, "1"), imported.score(task, "[1, 2]")) == (0, 1)


def test_boxes(sheet, imported):
    [task] = sheet('file,bbox\na.png,"[1,2,5,6]"\n', scorer="box", prompt="Find the cat.")
    assert task.expected == [1, 2, 5, 6]
    assert "[x1, y1, x2, y2]" in task.prompt


@pytest.mark.parametrize(
    ("value", "form", "expected"),
    [
        (8.37 * 0.19, "0.00", 1.59),
        (2.675, '#,##0.00\\ "€";[Red]-#,##0.00', 2.68),
        (1234.5, "[$€-407] #,##0", 1235),
        (0.19456, "0.0%", 19.5),
        (19, '0" %"', 19),
        (1.2345, "General", 1.2345),
        (0.00012, "0.00E+00", 0.00012),
        (1234567, "#,##0,", 1234567),
        (0.5, "# ?/?", 0.5),
    ],
)
def test_a_number_is_what_its_cell_shows(write, imported, value, form, expected):
    path = write("a.png") / "book.xlsx"
    book = workbook(path, Data=[["file", "tax"], ["a.png", value]])
    book["Data"]["B2"].number_format = form
    book.save(path)
    assert imported(path)[0].expected == expected


SHOWN = {"rate": 19, "zip": "007", "tax": 1.59, "mass": 1.2345}


def test_xls_formats(write, imported):
    """formats.xls holds 0.19 as 0%, 7 as 000, 1.5903 as 0.00 and 1.2345 as General."""
    source = write("a.png", **{"b.xls": Path(__file__).with_name("formats.xls").read_bytes()})
    assert imported(source)[0].expected == SHOWN


def test_ods_formats(write, imported):
    def cell(shown, value=None, kind="float"):
        typed = f'"{kind}" office:value="{value}"' if value else '"string"'
        text = f"<text:p>{shown}</text:p>"
        return f"<table:table-cell office:value-type={typed}>{text}</table:table-cell>"

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    numbers = cell("19 %", 0.19, "percentage") + cell("007", 7) + cell("1,59 €", 1.5903)
    rows = [gap, gap + "".join(map(cell, ["file", *SHOWN])), gap + cell("a.png") + numbers]
    rows[2] += cell("1,2345", 1.2345)
    table = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">{row}</table:table-row>'
        for repeats, row in zip((3, 1, 1), rows, strict=True)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    path = write("a.png") / "book.ods"
    with ZipFile(path, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert imported(path)[0].expected == SHOWN


def test_numbers_in_a_binary_workbook_are_refused(write, imported):
    path = write("a.png") / "book.xlsb"
    workbook(path, Data=[["file", "rate"], ["a.png", 0.19]])
    with ZipFile(path, "a") as file:  # no library writes one, so this only has its mark
        file.writestr("xl/workbook.bin", "")
    with pytest.raises(TaskError, match=r"number formats.*save it as \.xlsx"):
        imported(path)
