//! Typed sources give the table that the same data gives as CSV.

use fitwright_table::Table;
use serde::Serialize;

use crate::{assert_refused, read};

#[test]
fn serde_rows_keep_their_fields_in_order() {
    #[derive(Serialize)]
    enum Kind {
        Oak,
    }
    #[derive(Serialize)]
    struct Row {
        zip: &'static str,
        kind: Option<Kind>,
        height: f32,
        old: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        age: Option<u8>,
    }
    let rows = [
        Row { zip: "007", kind: None, height: f32::INFINITY, old: true, age: None },
        Row { zip: "123", kind: Some(Kind::Oak), height: 0.5, old: false, age: Some(9) },
    ];
    assert_eq!(
        Table::from_rows(&rows).unwrap(),
        read("zip,kind,height,old,age\n007,,inf,true,\n123,Oak,0.5,false,9\n")
    );
    assert_refused(Table::from_rows([1.0]), &["row 0", "not a struct"]);
    assert_refused(
        Table::from_rows([std::collections::BTreeMap::from([("xs", [1, 2])])])
            .unwrap()
            .column("xs")
            .unwrap()
            .check(),
        &["`xs`, row 0"],
    );
}

/// What `xtask/references/table.py` writes as Parquet.
#[cfg(feature = "parquet")]
mod parquet {
    use fitwright_core::{IntoFeatures, Schema};
    use fitwright_table::{ReadOptions, Table};

    use crate::{assert_refused, cells};

    fn path(name: &str) -> String {
        format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))
    }

    #[test]
    fn each_compression_gives_the_table_of_the_csv_file() {
        let expected = Table::read(path("kinds.csv")).unwrap();
        for compression in ["gzip", "lz4", "snappy", "zstd"] {
            let table = Table::read(path(&format!("kinds-{compression}.parquet"))).unwrap();
            assert_eq!(table.drop(["list"]).unwrap(), expected);
            assert_refused(table.into_features(), &["column `list`", "leave it out"]);
        }
    }

    #[test]
    fn batches_hold_the_models_columns() {
        let schema = Schema::named(["real", "small"]).unwrap();
        let mut batches = ReadOptions::new().batches(path("kinds-zstd.parquet"), &schema).unwrap();
        let expected = Table::read(path("kinds.csv")).unwrap().select(["small", "real"]).unwrap();
        assert_eq!(batches.next().unwrap().unwrap(), expected);
        assert!(batches.next().is_none());
    }

    #[test]
    fn options_about_cells_apply_and_others_are_refused() {
        let options = ReadOptions::new().missing(["-7", "oak"]).text(["small"]).numbers(["zip"]);
        let table = options.read(path("kinds-zstd.parquet")).unwrap();
        assert_eq!(table.column("small").unwrap().kind(), fitwright_table::ColumnKind::Text);
        assert_eq!(cells(&table, "small"), ["1", "∅", "∅"]);
        assert_eq!(cells(&table, "kind"), ["∅", "ash", "∅"]);
        assert_eq!(cells(&table, "zip"), ["2134", "10001", "∅"]);
        assert_refused(
            ReadOptions::new().skip(1).read(path("kinds-zstd.parquet")),
            &["`skip`", "Parquet"],
        );
    }

    #[test]
    fn every_type_that_pandas_and_pyarrow_write_is_read() {
        let expected = crate::read_with(
            ReadOptions::new().text(["zip"]),
            "zip,flag,shop,key,exact,uuid,wait,clock,raw,month,day\n\
             1001,true,s0,12345678901234567891,1.1,00000000-0000-0000-0000-0000000000ff,36:00:00,08:30:00,é,2021-03,2021-03-04\n\
             2002,false,s1,7,0.123456789012345678,,00:00:01.5,,b,1969-12,\n",
        );
        for name in ["awkward.parquet", "awkward.arrow"] {
            let table = Table::read(path(name)).unwrap();
            assert_eq!(
                table.select(expected.names()).unwrap().take_rows(&[0, 1]).unwrap(),
                expected,
                "{name}"
            );
            assert_eq!(
                table.column("shop").unwrap().n_distinct(),
                if name.ends_with("t") { 200 } else { 100 }
            );
        }
        assert_eq!(
            cells(&Table::read(path("awkward.arrow")).unwrap(), "bin")[..2],
            ["(0, 5]", "(5, 10]"]
        );
    }

    #[test]
    fn far_dates_from_spark_do_not_wrap_and_checksums_are_checked() {
        let mut bytes = std::fs::read(path("spark.parquet")).unwrap();
        let table = ReadOptions::new().read_from(&bytes[..]).unwrap();
        assert_eq!(cells(&table, "end"), ["9999-12-31", "1500-01-01T06:00:00"]);
        let at = bytes.windows(8).position(|window| window == 1.5_f64.to_le_bytes()).unwrap();
        bytes[at] ^= 1;
        assert_refused(ReadOptions::new().read_from(&bytes[..]), &["checksum"]);
    }

    #[test]
    fn single_precision_stays_so_and_meets_its_markers() {
        let table = ReadOptions::new().missing(["-999.9"]).read(path("spark.parquet")).unwrap();
        assert_eq!(cells(&table, "single"), ["∅", "0.1"]);
        let is_single = |names: [&str; 2]| {
            let x = table.select(names).unwrap().into_features().unwrap();
            matches!(x.matrix(), fitwright_core::Matrix::F32(_))
        };
        assert!(is_single(["single", "half"]) && !is_single(["single", "tenth"]));
    }

    #[test]
    fn parquet_is_known_by_its_content_and_read_from_folders() -> fitwright_core::Result<()> {
        let (folder, table) = (tempfile::tempdir()?, Table::read(path("kinds.csv"))?);
        for (year, part, row) in [(2023, 10, 1), (2024, 0, 2), (2023, 2, 0)] {
            let parent = folder.path().join(format!("year={year}"));
            std::fs::create_dir_all(&parent)?;
            let mut writer = fitwright_table::ParquetWriter::new(std::fs::File::create(
                parent.join(format!("part-{part}.gzip")),
            )?);
            writer.write(&table.take_rows(&[row])?)?;
            writer.finish()?;
        }
        std::fs::write(folder.path().join("_SUCCESS"), "")?;
        assert_eq!(Table::read(folder.path().join("year=2024/part-0.gzip"))?.n_rows(), 1);
        let all = Table::read(&folder)?;
        assert_eq!(all.drop(["year"])?, table);
        assert_eq!(all.column("year")?.numbers()?, vec![2023.0, 2023.0, 2024.0]);
        let schema = Schema::named(["year"])?;
        assert_eq!(
            ReadOptions::new().batches(&folder, &schema)?.next().unwrap()?,
            all.select(["year"])?
        );
        std::fs::copy(path("spark.parquet"), folder.path().join("zoo.parquet"))?;
        assert_refused(Table::read(&folder), &["zoo.parquet", "columns"]);
        assert_eq!(crate::read("PAR1,PAR2\n1,2\n").n_rows(), 1);
        Ok(())
    }

    #[test]
    fn a_cut_off_file_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let cut = folder.path().join("cut.parquet");
        std::fs::write(&cut, &std::fs::read(path("kinds-zstd.parquet")).unwrap()[..500]).unwrap();
        assert_refused(Table::read(cut), &["cut.parquet"]);
    }
}

#[cfg(feature = "arrow")]
#[test]
fn arrow_batches_with_different_dictionaries_join_by_name() {
    use arrow_array::{ArrayRef, DictionaryArray, RecordBatch, types::Int8Type};
    let batch = |cells: &[Option<&str>]| {
        let array: ArrayRef =
            std::sync::Arc::new(cells.iter().copied().collect::<DictionaryArray<Int8Type>>());
        RecordBatch::try_from_iter_with_nullable([("kind", array, true)]).unwrap()
    };
    let table = Table::from_arrow(&[
        batch(&[Some("oak"), Some("ash")]),
        batch(&[None]),
        batch(&[Some("ash")]),
    ]);
    assert_eq!(table.unwrap(), read("kind\noak\nash\nNA\nash\n"));
}

#[cfg(feature = "polars")]
#[test]
fn a_polars_frame_keeps_its_kinds() {
    use polars_core::prelude::*;
    let mut frame = polars_core::df!(
        "n" => [Some(1i64), None],
        "x" => [0.5f32, 2.0],
        "ok" => [true, false],
        "zip" => ["007", "123"],
        "kind" => [Some("oak"), None],
        "day" => [0i32, 31],
        "at" => [1500i64, 0],
    )
    .unwrap();
    let casts = [
        ("kind", DataType::from_categories(Categories::global())),
        ("day", DataType::Date),
        ("at", DataType::Datetime(TimeUnit::Milliseconds, None)),
    ];
    for (name, kind) in casts {
        frame.apply(name, |column| column.cast(&kind).unwrap()).unwrap();
    }
    let expected = "n,x,ok,zip,kind,day,at\n1,0.5,true,007,oak,1970-01-01,1970-01-01T00:00:01.5\n,2,false,123,,1970-02-01,1970-01-01\n";
    assert_eq!(Table::from_polars(&frame).unwrap(), read(expected));
}
