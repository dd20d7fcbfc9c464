//! Files as people save them give the clean file's table, or a message that names an option.

use std::io::Write;

use fitwright_table::{ReadOptions, Table};

use crate::{assert_refused, cells, read, read_with};

const CLEAN: &str = "\
île,poids,longueur,sexe
Côte,3750,39.1,mâle
Rêve,3800,-0.5,femelle
Côte,,40.25,mâle
Forêt,4100,1038.5,femelle
";

#[test]
fn each_way_of_saving_gives_the_clean_table() {
    let semicolons = CLEAN.replace(',', ";");
    let commas = semicolons.replace('.', ",");
    let each_line =
        |text: &str, change: &dyn Fn(&str) -> String| text.lines().map(change).collect::<String>();
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(",,", ",NA,").replace(',', "   "),
        CLEAN.replace(",,", ",NA,").replace(',', " ").replace('.', ","),
        CLEAN.replace(',', " , "),
        CLEAN.replace(",,", ",***,"),
        CLEAN.replace(",,", ",#DIV/0!,"),
        CLEAN.replace("-0.5", "−.5"),
        CLEAN.replace("-0.5", "(0.5)"),
        CLEAN.replace("3750", "\"3,750\""),
        CLEAN.replace("mâle", "ma\u{302}le"),
        CLEAN.replace("\nRêve", "\n\n,,,\n   \nRêve"),
        each_line(CLEAN, &|line| format!("\"{}\"\n", line.replace(',', "\", \""))),
        each_line(CLEAN, &|line| format!("{line},\n")),
        each_line(&commas, &|line| {
            format!("{line}{}\n", ",".repeat(4 - line.matches(',').count()))
        })
        .replace("le,", "le;,"),
        commas.replace("1038", "1.038").replace("3750", "3.750"),
        commas.replace("3750", "3.750"),
        commas.replace("1038", "1\u{202f}038"),
        semicolons.replace("1038", "1'038"),
        format!("sep=;\n{semicolons}"),
        format!("Manchots, 2024\n\n{commas}"),
        format!("Manchots,,,\n,,,\n{CLEAN}"),
        format!("Exported,2024-01-05\nBy,Ana\n\n{CLEAN}"),
        format!("# made by a script\n# version 2\n{CLEAN}"),
        format!("{CLEAN}\nStation Palmer, avril 2016\n"),
        format!("{CLEAN}Source: station Palmer,,,\n"),
        format!("```csv\n{CLEAN}```\n"),
        semicolons,
        commas,
    ];
    for variant in variants {
        let table = read(&variant);
        assert!(table == read(CLEAN), "{variant}\n{table}");
    }
}

#[test]
fn each_encoding_gives_the_clean_table() {
    let latin1: Vec<u8> = CLEAN.chars().map(|letter| letter as u8).collect();
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&latin1).unwrap();
    for bytes in
        [latin1.clone(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), gzip.finish().unwrap()]
    {
        assert_eq!(read(bytes), read(CLEAN));
    }
    assert!(read(&latin1).notes()[0].contains("windows-1252"));
    let russian = "город,число\nМосква столица,1\nНижний Новгород,2\nВладивосток,3\n";
    assert_eq!(read(encoding_rs::WINDOWS_1251.encode(russian).0), read(russian));
    let unmarked = &utf16(u16::to_le_bytes)[2..];
    assert_refused(ReadOptions::new().read_from(unmarked), &["`encoding`"]);
    assert_eq!(read_with(ReadOptions::new().encoding("utf-16le"), unmarked), read(CLEAN));
    assert_refused(
        ReadOptions::new().encoding("utf-8").read_from(&latin1[..]),
        &["line 1", "`encoding`"],
    );
}

#[test]
fn the_first_accent_may_come_late() {
    let text = format!("a,b\n{}", "Paris,1\n".repeat(20_000));
    let table = read([text.as_bytes(), b"Montr\xe9al,2\n"].concat());
    assert_eq!(cells(&table, "a")[20_000], "Montréal");
}

#[test]
fn a_cut_off_gzip_file_is_an_error() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let bytes = gzip.finish().unwrap();
    assert!(ReadOptions::new().read_from(&bytes[..bytes.len() - 12]).is_err());
}

#[test]
fn what_is_left_out_is_noted() {
    let table = read(format!("Manchots\n{CLEAN}\nStation Palmer\n"));
    assert_eq!(
        table.notes(),
        [
            "left out the lines above line 2, as a title",
            "left out the lines from line 8 on, as a footer"
        ]
    );
    assert!(read(CLEAN).notes().is_empty());
}

#[test]
fn spellings_of_one_word_are_one_category() {
    let text = "Sex,gene\nMale,AA\nMALE,Aa\nMale,aa\nmale.,AA\nFemale,AA\n";
    let levels =
        |table: &Table, name| table.column(name).unwrap().text().unwrap().levels().to_vec();
    let table = read(text);
    assert_eq!(levels(&table, "sex"), ["Female", "Male"]);
    assert_eq!(levels(&table, "gene"), ["AA", "Aa", "aa"]);
    assert!(table.notes()[0].contains("`text`") && table.notes()[1].contains("different"));
    assert_eq!(levels(&read_with(ReadOptions::new().text(["Sex"]), text), "Sex").len(), 4);
}

#[test]
fn a_row_of_totals_needs_a_decision() {
    let text = format!("{CLEAN}Total,11650,1117.35,\n");
    assert_refused(ReadOptions::new().read_from(text.as_bytes()), &["line 6", "`footer` to 1"]);
    assert_eq!(read_with(ReadOptions::new().footer(1), &text), read(CLEAN));
    assert_eq!(read_with(ReadOptions::new().footer(0), &text).n_rows(), 5);
    assert_eq!(read("sex,n\ntotal,3\nmale,1\ntotal,4\n").n_rows(), 3);
}

#[test]
fn a_file_without_a_header_keeps_its_first_row() {
    let body = CLEAN.split_once('\n').unwrap().1;
    assert_eq!(cells(&read(body), "column_2"), ["3750", "3800", "∅", "4100"]);
    assert_refused(read(body).column("poids"), &["no header", "`names`"]);
    let named = ReadOptions::new().names(read(CLEAN).names());
    assert_eq!(read_with(named.clone(), body), read(CLEAN));
    assert_eq!(read_with(named, format!("a,b,c,d\n{body}")), read(CLEAN));
    assert_eq!(read("ham\tGo until the point, crazy as it is\nspam\tWin\nham\tOk\n").n_rows(), 3);
    assert_refused(
        ReadOptions::new().names(["a"]).read_from(CLEAN.as_bytes()),
        &["1 names", "4 columns"],
    );
}

#[test]
fn numbers_may_be_names() {
    assert_eq!(read("land,2019,2020\nA,1.5,2\nB,3,4\n").names(), ["land", "2019", "2020"]);
    assert_eq!(read("land,1/22/20,1/23/20\nA,0,2\n").names(), ["land", "1/22/20", "1/23/20"]);
    assert_eq!(read("0,1,2\n0.5,1,2\n3,4,5\n").n_rows(), 2);
    assert_eq!(read("A,2019,2020\nB,2001,2011\n").n_rows(), 2);
    for unsure in ["0,1,2\n3,4,5\n", "oops,1.5,7\n2,2.5,3\n4,3.5,5\n"] {
        assert_refused(ReadOptions::new().read_from(unsure.as_bytes()), &["line 1", "`header`"]);
    }
}

#[test]
fn blank_and_repeated_names_are_made_distinct() {
    let table = read(",a,a,a_3\n0,1,2,3\n");
    assert_eq!(table.names(), ["column_1", "a", "a_3_3", "a_3"]);
    assert!(table.notes()[0].contains("two columns are called `a`"));
}

#[test]
fn one_column_is_not_cut_at_its_spaces() {
    assert_eq!(
        cells(&read("city\nNew York\nSan Jose\n\"\"\nLe Mans\n"), "city"),
        ["New York", "San Jose", "∅", "Le Mans"]
    );
    assert_eq!(
        cells(&read("home town\nNew York\nSan Jose\n"), "home town"),
        ["New York", "San Jose"]
    );
}

#[test]
fn options_overrule_the_guesses() {
    let table =
        read_with(ReadOptions::new().skip(2).separator(':').header(true), "x,y\n1,2\n1:2\n3:4\n");
    assert_eq!(cells(&table, "2"), ["4"]);
    let refused =
        |options: ReadOptions, words| assert_refused(options.read_from(CLEAN.as_bytes()), words);
    refused(ReadOptions::new().separator('§'), &["`separator`"]);
    refused(ReadOptions::new().decimal(';'), &["`decimal`"]);
    refused(ReadOptions::new().encoding("klingon"), &["`encoding`", "klingon"]);
    refused(ReadOptions::new().text(["poid"]), &["did you mean `poids`"]);
    refused(ReadOptions::new().text(["poids"]).numbers(["poids"]), &["both"]);
    refused(ReadOptions::new().skip(usize::MAX), &["no table"]);
}

#[test]
fn errors_name_the_file() {
    assert_refused(Table::read("no/such.csv"), &["no/such.csv"]);
    assert_refused(Table::read("book.XLSX"), &["book.XLSX", "save the table as CSV"]);
}

#[test]
fn an_empty_line_in_a_lone_column_is_a_missing_cell() {
    for end in ["\n", "\r\n", "\r", "\r\r\n"] {
        let table = read("x\n\n1\n\n\n2\n\n\n".replace('\n', end));
        assert_eq!(cells(&table, "x"), ["∅", "1", "∅", "∅", "2"], "{end:?}");
    }
}

#[test]
fn a_large_file_on_disk_is_read_as_from_memory() {
    let text: String =
        (0..5000).map(|row| format!("{row},{}\n", "x".repeat(900 + row % 7))).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &text).unwrap();
    assert!(Table::read_csv(&file).unwrap() == read(&text));
}

#[test]
fn an_accent_may_end_a_block() {
    for at in (1 << 16) - 2..(1 << 16) + 1 {
        let head = format!("a,b\n{}", "Paris,1\n".repeat(8000));
        let file = [head.as_bytes(), &vec![b'x'; at - head.len()], b"\xe9,2\nLyon,3\n"].concat();
        assert!(cells(&read(file), "a")[8000].ends_with("xé"));
    }
}

#[test]
fn a_header_that_comes_again_is_left_out() {
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let table = read(format!("{CLEAN}{header}\r\n{body}\u{feff}{CLEAN}"));
    assert_eq!(table, read(format!("{CLEAN}{body}{body}")));
    assert_eq!(table.notes(), ["left out 2 lines that repeat the header"]);
    assert_eq!(table.line(4), Some(7));
    assert_eq!(read("spam\nham\neggs\n").n_rows(), 2);
}

#[test]
fn a_row_of_units_or_a_second_header_is_read_or_named() {
    let (header, body) = CLEAN.split_once('\n').unwrap();
    let table = read(format!("{header}\n,g,mm,\n{body}"));
    assert!(table == read(CLEAN) && table.notes()[0].contains("units"));

    let tall = format!("lieu,corps,corps,corps\n{CLEAN}");
    assert_refused(ReadOptions::new().read_from(tall.as_bytes()), &["line 2", "`header_rows`"]);
    for text in [tall, format!("lieu,corps,,\n{CLEAN}")] {
        let table = read_with(ReadOptions::new().header_rows(2), text);
        assert_eq!(table.names(), ["lieu île", "corps poids", "corps longueur", "corps sexe"]);
        assert_eq!(table.n_rows(), 4);
    }
    let one_unit = read("kind,mass\nname,kg\nash,1\nelm,2\noak,3\n");
    assert_refused(one_unit.column("mass").unwrap().numbers(), &["line 2", "`header_rows`"]);
}
