//! The files that a command reads and writes.

use std::path::{Path, PathBuf};

use fitwright::core::text::printable;
use fitwright::core::{Schema, check_writable, ensure};
use fitwright::prelude::*;
use fitwright::table::Batches;
use same_file::Handle;

use crate::args::Input;
use crate::terminal;

impl Input {
    /// The whole table, with these further missing markers. What the reader left out goes to standard error.
    pub(super) fn read(&self, markers: &[String]) -> Result<Table> {
        self.read_with(&self.options(markers))
    }

    /// The table to fit on, without its file's text. Of a large file or a folder, only the columns are read that
    /// `choose` names from its first rows.
    pub(super) fn read_to_fit(
        &self,
        choose: Option<impl FnOnce(&Table) -> Option<Vec<String>>>,
    ) -> Result<Table> {
        let options = self.options(&[]);
        // Whatever is wrong with the first rows is reported by the reading of them all.
        let choose = choose.filter(|_| self.is_large());
        let columns = choose.and_then(|choose| choose(&options.head(&self.data).ok()?));
        let options = options.columns(columns.unwrap_or_default());
        Ok(self.read_with(&options)?.without_text())
    }

    fn read_with(&self, options: &ReadOptions) -> Result<Table> {
        let table = if self.is_stdin() {
            options.read_from(std::io::stdin())
        } else {
            options.read(&self.data)
        }?;
        tell_notes(&table);
        Ok(table)
    }

    /// The columns of a model and those to `keep`, some rows at a time, with the model's own missing markers.
    pub(super) fn batches(
        &self,
        schema: &Schema,
        markers: &[String],
        keep: &[String],
    ) -> Result<Batches<'static>> {
        let options = self.options(markers).columns(keep);
        if self.is_stdin() {
            options.batches_from(std::io::stdin(), schema)
        } else {
            options.batches(&self.data, schema)
        }
    }

    /// How to read the file, and its first rows.
    pub(super) fn read_start(&self) -> Result<(ReadOptions, Table)> {
        ensure!(
            !self.is_stdin(),
            Setting("batches"),
            "--batches reads the data several times, so it needs a file"
        );
        let options = self.options(&[]);
        let start = options.read_start(&self.data)?;
        tell_notes(&start);
        Ok((options, start))
    }

    /// Whether it is a folder, or a file of over 32 MB.
    pub(super) fn is_large(&self) -> bool {
        let is_large =
            |file: std::fs::Metadata| file.is_dir() || (file.is_file() && file.len() > 32 << 20);
        !self.is_stdin() && self.data.metadata().is_ok_and(is_large)
    }

    fn is_stdin(&self) -> bool {
        self.data == Path::new("-")
    }

    fn options(&self, markers: &[String]) -> ReadOptions {
        let mut options = ReadOptions::new()
            .missing(self.missing.iter().chain(markers))
            .text(&self.text)
            .numbers(&self.numbers)
            .coerce(&self.coerce)
            .allow_changed(&self.allow_changed);
        for (column, marker) in &self.missing_in {
            options = options.missing_in(column, [marker]);
        }
        if !self.names.is_empty() {
            options = options.names(&self.names);
        }
        macro_rules! given {
            ($($option:ident),*) => {$(
                options = self.$option.iter().cloned().fold(options, ReadOptions::$option);
            )*};
        }
        given!(separator, header, header_rows, skip, footer, decimal, date_order, encoding, quotes);
        options
    }
}

pub(super) fn tell_notes(table: &Table) {
    table.notes().iter().for_each(|note| terminal::tell(&format!("note: {}", printable(note))));
}

/// Refuses, before any long work, an output that cannot be written, or that would replace another
/// of the command's files. The input `-` is standard input.
pub(super) fn check_outputs(inputs: &[&Path], outputs: &[Option<&Path>]) -> Result<()> {
    let identify = |&path: &&Path| match path == Path::new("-") {
        true => Handle::stdin().ok().map(Identity::File),
        false => Identity::of(path),
    };
    let mut taken: Vec<_> = inputs.iter().filter_map(identify).collect();
    let folders: Vec<_> = inputs
        .iter()
        .filter(|input| input.is_dir())
        .flat_map(|input| input.canonicalize())
        .collect();
    for output in outputs.iter().flatten() {
        check_writable(output)?;
        let Some(identity) = Identity::of(output) else { continue };
        let is_part = output
            .canonicalize()
            .is_ok_and(|path| folders.iter().any(|folder| path.starts_with(folder)));
        ensure!(
            !taken.contains(&identity) && !is_part,
            Io,
            "will not write {}: the command also uses that file for something else",
            output.display()
        );
        taken.push(identity);
    }
    Ok(())
}

/// What tells a file from all others, by whatever path it is reached.
#[derive(PartialEq)]
enum Identity {
    File(Handle),
    /// The place of a file that does not exist yet.
    Place(PathBuf),
}

impl Identity {
    /// `None` for a pipe or device, which has no content to lose.
    fn of(path: &Path) -> Option<Self> {
        if path.exists() {
            return path.is_file().then(|| Handle::from_path(path).ok())?.map(Self::File);
        }
        let path = std::path::absolute(path).ok()?;
        let folder = path.parent()?.canonicalize().ok()?;
        match path.read_link() {
            Ok(target) if path.try_exists().is_ok() => Self::of(&folder.join(target)),
            _ => Some(Self::Place(folder.join(path.file_name()?))),
        }
    }
}
