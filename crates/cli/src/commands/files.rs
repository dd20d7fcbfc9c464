//! The files that a command reads and writes.

use std::path::Path;

use fitwright::core::text::printable;
use fitwright::core::{Schema, bail, ensure};
use fitwright::prelude::*;
use fitwright::table::Batches;

use crate::args::Input;
use crate::terminal;

impl Input {
    /// The whole table, with these further missing markers. What the reader left out goes to standard error.
    pub(super) fn read(&self, markers: &[String]) -> Result<Table> {
        let options = self.options(markers);
        let table = if self.is_stdin() {
            options.read_from(std::io::stdin())
        } else {
            options.read(&self.data)
        }?;
        tell_notes(&table);
        Ok(table)
    }

    /// The columns of a model, some rows at a time, with the model's own missing markers.
    pub(super) fn batches(&self, schema: &Schema, markers: &[String]) -> Result<Batches<'static>> {
        let options = self.options(markers);
        if self.is_stdin() {
            options.batches_from(std::io::stdin(), schema)
        } else {
            options.batches(&self.data, schema)
        }
    }

    fn is_stdin(&self) -> bool {
        self.data == Path::new("-")
    }

    fn options(&self, markers: &[String]) -> ReadOptions {
        let mut options = ReadOptions::new()
            .missing(self.missing.iter().chain(markers))
            .text(&self.text)
            .numbers(&self.numbers);
        if !self.names.is_empty() {
            options = options.names(&self.names);
        }
        macro_rules! given {
            ($($option:ident),*) => {$(
                options = self.$option.iter().cloned().fold(options, ReadOptions::$option);
            )*};
        }
        given!(separator, header, skip, footer, decimal, date_order, encoding, quotes);
        options
    }
}

pub(super) fn tell_notes(table: &Table) {
    table.notes().iter().for_each(|note| terminal::tell(&format!("note: {}", printable(note))));
}

/// Refuses, before any long work, an output that has no folder or would replace another of the
/// command's files.
pub(super) fn check_outputs(inputs: &[&Path], outputs: &[Option<&Path>]) -> Result<()> {
    let resolve = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder)
    };
    let mut taken: Vec<_> = inputs.iter().filter_map(|input| resolve(input)).collect();
    for output in outputs.iter().flatten() {
        let name = output.display();
        let Some(path) = resolve(output) else {
            bail!(Io, "cannot write {name}: its folder does not exist");
        };
        ensure!(!path.is_dir(), Io, "cannot write {name}: it is a folder");
        ensure!(
            !taken.contains(&path),
            Io,
            "will not write {name}: the command also uses that file for something else"
        );
        taken.push(path);
    }
    Ok(())
}
