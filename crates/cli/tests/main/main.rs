//! The installed command, run as a user runs it.

mod auto;
mod batches;
mod errors;
mod explain;
#[cfg(target_os = "linux")]
mod files;
mod fit;
mod import;
mod predict;
mod recipes;
mod statistics;

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder with the bundled tables in it, in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ["penguins.csv", "iris.csv", "diabetes.csv"] {
            let bundled = format!("{}/../datasets/data/{name}", env!("CARGO_MANIFEST_DIR"));
            std::fs::copy(bundled, folder.path(name)).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fitwright"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    fn output(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let output = self.output(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// Asserts that a command fails cleanly, printing nothing but a message with these words.
    #[track_caller]
    fn refuses(&self, line: &str, words: &[&str]) {
        let output = self.output(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
            "{line}: {output:?}"
        );
        assert!(words.iter().all(|word| message.contains(word)), "{line}: {message}");
    }
}
