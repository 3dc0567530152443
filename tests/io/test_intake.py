"""Files as people save them, broken files, and limits: the same for every reader."""

import gzip
import io
import os
import re
import resource
from functools import cache

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from samples import PSRC1, SORT1, credible_set, plain_gene, write, write_gtf
from xopen import xopen

import l2g
from l2g.io import fields, intake, text
from l2g.io.layouts import PLACE, Layout
from l2g.io.ledger import Ledger
from l2g.loci import checking

TABLES = {
    "inputs": credible_set(),
    "eqtl": credible_set(gene_id=SORT1, tissue="liver", p=1.5e-20),
    "links": pl.DataFrame(
        {
            "chrom": "chr1",
            "start": [109274000, 109275000],
            "end": 109276000,
            "gene_id": [SORT1, PSRC1],
            "score": [0.5, 2.25],
        }
    ),
    "vep": pl.DataFrame({"Location": ["1:109274968"], "Allele": "T", "Gene": SORT1, "Consequence": "missense_variant"}),
}


def matrix(option, source):
    options = {"inputs": credible_set(), option: source}
    return l2g.features(options.pop("inputs"), build="GRCh38", context=False, **options)


@cache
def clean(option):
    return matrix(option, TABLES[option])


def as_text(table, separator="\t", **options):
    return table.write_csv(separator=separator, **options)


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return stream.getvalue()


def in_blocks(content):
    """Several gzip members, as bgzip writes."""
    return b"".join(gzip.compress(content[start : start + 40]) for start in range(0, len(content), 40))


def zstd(content):
    stream = io.BytesIO()
    with xopen(stream, "wb", format="zst", threads=0) as packed:
        packed.write(content)
    return stream.getvalue()


def parquet(table):
    table.write_parquet(stream := io.BytesIO())
    return stream.getvalue()


SAVES = {
    "comma": lambda t: as_text(t, ","),
    "space": lambda t: as_text(t, " "),
    "aligned": lambda t: "".join(f"  {line}  \n" for line in as_text(t).replace("\t", "    ").splitlines()),
    "semicolon and decimal commas": lambda t: as_text(t, ";", decimal_comma=True),
    "quoted decimal commas": lambda t: as_text(t, ",", decimal_comma=True),
    "all quoted": lambda t: as_text(t, ",", quote_style="always"),
    "R row names": lambda t: as_text(t.with_row_index(" "), " ", quote_style="non_numeric")[4:],
    "pandas index": lambda t: as_text(t.with_row_index(" "), ",")[1:],
    "padded": lambda t: as_text(t, ",").replace(",", ", "),
    "CRLF": lambda t: as_text(t, line_terminator="\r\n"),
    "CR": lambda t: as_text(t, line_terminator="\r"),
    "byte-order mark": lambda t: "\ufeff" + as_text(t),
    "no last line end": lambda t: as_text(t).rstrip(),
    "title": lambda t: "Supplementary Table 3: chrom and pos of each SNP\n\n" + as_text(t),
    "Excel's separator line": lambda t: "sep=;\n" + as_text(t, ";"),
    "blank rows": lambda t: as_text(t).replace("\n", "\n\n" + "\t" * (t.width - 1) + "\n"),
    "trailing separators": lambda t: as_text(t, ",", line_terminator=",,\n"),
    "concatenated": lambda t: as_text(t[:1]) + as_text(t[1:]),
    "upper-case header": lambda t: as_text(t.rename(str.upper)),
    "columns reversed": lambda t: as_text(t[:, ::-1]),
    "a note of two lines": lambda t: as_text(t.with_columns(note=pl.lit("one\ntwo")), ","),
    "gzip": lambda t: gzip.compress(as_text(t).encode()),
    "bgzip": lambda t: in_blocks(as_text(t).encode()),
    "zstd": lambda t: zstd(as_text(t).encode()),
    "Parquet": parquet,
    "xlsx": lambda t: workbook(About=[["Read me"]], Data=[["Table S1"], [], t.columns, *t.rows()]),
}


def saved(folder, content):
    (folder / "saved").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "saved"


@pytest.mark.parametrize("option", TABLES)
@pytest.mark.parametrize("save", SAVES)
def test_every_way_of_saving_gives_the_clean_result(save, option, tmp_path):
    assert_frame_equal(matrix(option, saved(tmp_path, SAVES[save](TABLES[option]))), clean(option))


@pytest.mark.parametrize("spelling", ["109,274,968", "109.274.968", "109 274 968", "109274968.0", "1.09274968e+08"])
def test_positions_with_all_their_digits_are_read(spelling, tmp_path):
    assert matrix("inputs", write(tmp_path / "x", f"chrom|pos\n1|{spelling}"))["lead_pos"][0] == 109274968


@pytest.mark.parametrize("option", ["inputs", "eqtl"])
def test_positions_that_lost_digits_are_refused(option, tmp_path):
    content = as_text(TABLES[option]).replace("109275684", "1.09e+08")
    with pytest.raises(l2g.InputError, match=r"line 3, column pos: '1\.09e\+08' has lost digits"):
        matrix(option, saved(tmp_path, content))


def test_line_numbers_hold_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 16)
    content = "A long title that spans blocks\r\n\r\nchrom,pos\r\n" + "1,5\r\n\r\n" * 20 + "1,five\r\n"
    with pytest.raises(l2g.InputError, match="line 44, column pos: 'five'"):
        matrix("inputs", saved(tmp_path, content))


def opened(path):
    return intake.open_table(path, [Layout("any", PLACE | {"note": "note"}, needs=["pos"])], what="", ledger=Ledger())


@pytest.mark.parametrize("size", [7, 50, 333])
def test_rows_and_counts_do_not_depend_on_where_blocks_end(size, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", size)
    rows = "".join(f'1,{pos},"one\n""two""\nthree"\n\n# a remark\nchrom,pos,note\n' for pos in range(30))
    table = opened(saved(tmp_path, "chrom,pos,note\n" + rows))
    assert table.peek().height and not table.ledger.dropped and not table.ledger.columns
    read = table.read().select("line", "pos", "note").rows()
    assert read == [(2 + 6 * pos, str(pos), 'one\n"two"\nthree') for pos in range(30)]
    assert table.ledger.dropped[table.name] == {"empty row": 30, "comment": 30, "repeated header": 30}


def test_of_faults_in_many_blocks_the_first_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 20)
    table = opened(saved(tmp_path, "chrom,pos\n" + "1,5\n" * 50 + "1,five\n" * 50))
    with pytest.raises(l2g.InputError, match="line 52, column pos"):
        list(table.map(fields.position))


@pytest.mark.parametrize(
    ("content", "titles"),
    [
        ("SNP\tBP\nrs1\t5\nnote that pos is on chrom of ref\t\n", ["SNP", "BP"]),
        ("Table 1, by pos\nchrom pos\n1 5\n", ["chrom", "pos"]),
    ],
)
def test_prose_is_not_taken_for_the_header(content, titles, tmp_path):
    assert opened(saved(tmp_path, content)).titles == titles


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("chr1\t99\t100\tr1\t0.9\n", "the header seems to be missing"),
        ("n\twhere\tfriends\n1\t5\ta, b, c, d, e\n", "has the columns 'n, where, friends'"),
    ],
)
def test_an_unknown_table_is_described_truly(content, message, tmp_path):
    with pytest.raises(l2g.InputError, match=message):
        opened(saved(tmp_path, content))


def test_two_sheets_that_could_be_meant_need_a_name(tmp_path):
    rows = [credible_set().columns, *credible_set().rows()]
    path = tmp_path / "tables.xlsx"
    path.write_bytes(workbook(S1=rows[:2], S2=rows))
    with pytest.raises(l2g.InputError, match="sheets S1, S2 could each be meant"):
        matrix("inputs", path)
    assert_frame_equal(matrix("inputs", f"{path}#S2"), clean("inputs"))


def test_a_name_merged_down_its_rows_holds_for_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "x.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([credible_set().columns, *credible_set().rows()]):
            sheet.write_row(number, 0, row)
        sheet.merge_range(1, 1, 3, 1, "a")
    assert_frame_equal(matrix("inputs", tmp_path / "x.xlsx"), clean("inputs"))


BROKEN = {
    "the file is empty": lambda t: "",
    "a header but no rows": lambda t: as_text(t[:0]),
    "cut short": lambda t: gzip.compress(as_text(t).encode())[:-12],
    "fields where the header has": lambda t: as_text(t).rpartition("\t")[0],
    "damaged Parquet": lambda t: parquet(t)[:-20],
    "not a readable .xlsx": lambda t: SAVES["xlsx"](t)[:-40],
    "not UTF-8": lambda t: as_text(t).encode("utf-16"),
    "two columns are named": lambda t: as_text(t.with_columns(pl.first().alias(t.columns[0].upper()))),
    "no known layout": lambda t: "<html><body>404</body></html>",
}


@pytest.mark.parametrize("option", TABLES)
@pytest.mark.parametrize("message", BROKEN)
def test_broken_files_get_a_clear_message(message, option, tmp_path):
    with pytest.raises(l2g.InputError, match=f"saved.*{message}"):
        matrix(option, saved(tmp_path, BROKEN[message](TABLES[option])))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"A", "a line is longer than the limit"),
        (b"\n", "empty lines together"),
        (b"1\t109274968\n", "it unpacks to more than"),
    ],
    ids=["line", "blanks", "rows"],
)
def test_a_compression_bomb_is_refused_under_a_memory_cap(line, message, command, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))

    path = saved(tmp_path, gzip.compress(b"chrom\tpos\n1\t5\n") + gzip.compress(line * ((16 << 20) // len(line))) * 200)
    done = command("score", path, "--build", "38", "--threads", 2, "-o", tmp_path / "out", preexec_fn=cap, timeout=120)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_too_large_a_set_is_refused():
    rows = pl.DataFrame({"chrom": 1, "pos": range(1, checking.MAX_VARIANTS + 2), "pip": 1e-6})
    with pytest.raises(l2g.InputError, match="200,001 variants, over the limit"):
        matrix("inputs", rows)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(intake, "MAX_ROWS", 2)
    with pytest.raises(l2g.InputError, match="limit of 2 rows"):
        matrix("inputs", credible_set())


FUZZED = {
    "plain": ("inputs", as_text(credible_set(cs=1, rsid="rs1", beta=0.1, se=0.01, p=1e-9, lbf=3, build=38))),
    "leads": ("inputs", "study,variant\na,1:109274968:G:T\nb,chrX_154326058_G_C\n"),
    "cred": ("inputs", "# Post-Pr = 0.5\nindex cred1 prob1 cred2 prob2\n"
             "1 1:109274968:G:T 0.9 1:5:A:C 1\n2 1:7:A:G 0.1 NA NA\n"),
    **{option: (option, as_text(TABLES[option])) for option in ("eqtl", "links", "vep")},
    "bedpe": ("links", "chr1\t109274967\t109274968\tchr1\t109397000\t109398000\tx\t7\n" * 2),
    "vcf": ("vep", '##INFO=<ID=CSQ,Description="VEP. Format: Allele|Consequence|Gene|ALLELE_NUM">\n'
            f"#CHROM\tPOS\tREF\tALT\tINFO\n1\t109274968\tG\tT,GA\tCSQ=T|stop_gained|{SORT1}|1\n"),
    "json": ("vep", '{"seq_region_name":"1","start":109274968,"end":109274968,"allele_string":"G/T",'
             f'"transcript_consequences":[{{"gene_id":"{SORT1}","variant_allele":"T","consequence_terms":["stop_gained"]}}]}}\n'),
    "chain": ("chain", "chain 1 1 249250621 + 0 900 1 248956422 - 0 900 1\n400 50 50\n450\n"),
    "gtf": ("genes", None),
}  # fmt: skip
SCRAPS = [
    "",
    " ",
    "\t",
    "\n",
    ",",
    '"',
    "#",
    "NA",
    "-1",
    "0",
    "inf",
    "nan",
    "1e999",
    "9" * 25,
    "X",
    ":",
    "é",
    "\x00",
    "[]",
]


@pytest.mark.parametrize("name", FUZZED)
@settings(max_examples=int(os.environ.get("L2G_FUZZ", 20)))
@given(data=st.data())
def test_mangled_files_give_a_result_or_a_refusal(name, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    option, content = FUZZED[name]
    content = content or write_gtf(folder / "x", [plain_gene("A", 109_270_000, 109_280_000)]).read_text()
    pieces = re.split(r"([\t\n, :|])", content)
    for _ in range(data.draw(st.integers(1, 3))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(st.sampled_from(SCRAPS + pieces[::2]))
    options = {"inputs": credible_set(), option: saved(folder, "".join(pieces))}
    try:
        result = l2g.score(options.pop("inputs"), build="GRCh38", **options)
    except l2g.InputError as error:
        assert "saved" in str(error)
    else:
        assert result.scores["score"].fill_null(-1).is_between(0, 1).all()
