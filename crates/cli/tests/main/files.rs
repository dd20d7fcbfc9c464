//! Redirections, signals and memory limits lose nothing, and abort nothing.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use crate::Folder;

fn with_a_model() -> Folder {
    let folder = Folder::new();
    folder.run("fit iris.csv --target species --model tree --save m.fw");
    folder
}

/// Runs a line of shell, in which `$0` is the command.
fn shell(folder: &Folder, line: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", line, env!("CARGO_BIN_EXE_fitwright")]).current_dir(folder.path(""));
    command.output().unwrap()
}

#[test]
fn standard_output_as_a_file_is_appended_to_and_shared() {
    let folder = with_a_model();
    folder.write("log", "earlier\n");
    assert!(shell(&folder, "$0 predict m.fw iris.csv -o /dev/stdout >> log").status.success());
    assert_eq!(folder.read("log"), format!("earlier\n{}", folder.run("predict m.fw iris.csv")));

    shell(
        &folder,
        "$0 fit iris.csv --target species --model tree --predictions /dev/stdout > both",
    );
    let both = folder.read("both");
    assert!(both.contains("row,split,target") && both.contains("accuracy"), "{both}");
}

#[test]
fn an_input_is_never_written_by_any_route() {
    let folder = with_a_model();
    let before = folder.read("iris.csv");
    for line in [
        "$0 predict m.fw - -o iris.csv < iris.csv",
        "$0 predict m.fw /dev/stdin -o iris.csv < iris.csv",
        "$0 predict m.fw iris.csv -o /dev/stdout >> iris.csv",
        "ln -s iris.csv link && $0 predict m.fw iris.csv -o link",
        "ln -s new later && $0 fit iris.csv --target species --model tree --save new --report later",
    ] {
        let message = String::from_utf8(shell(&folder, line).stderr).unwrap();
        assert!(message.contains("will not write"), "{line}: {message}");
    }
    assert_eq!(folder.read("iris.csv"), before);
    folder
        .run("fit iris.csv --target species --model tree --save /dev/null --predictions /dev/null");
}

#[test]
fn a_read_only_file_is_refused_before_the_data_is_read() {
    let folder = with_a_model();
    shell(&folder, "chmod a-w m.fw");
    folder.refuses("fit absent.csv --target y --model ols --save m.fw", &["m.fw", "read-only"]);
}

#[test]
fn a_signal_ends_the_command_and_leaves_the_old_file_and_no_other() {
    let folder = with_a_model();
    let table = folder.read("iris.csv");
    let (header, rows) = table.split_once('\n').unwrap();
    for (signal, status) in [("TERM", 143), ("INT", 130)] {
        folder.write("out.csv", "old");
        let count = || folder.path("").read_dir().unwrap().count();
        let (before, mut command) = (count(), folder.command("predict m.fw - -o out.csv"));
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // The pipe holds far less than this, so the command is under way when the write returns.
        let mut input = child.stdin.take().unwrap();
        input.write_all(format!("{header}\n{}", rows.repeat(3000)).as_bytes()).unwrap();
        shell(&folder, &format!("kill -{signal} {}", child.id()));
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert_eq!((folder.read("out.csv"), count()), ("old".to_owned(), before));
    }
}

#[test]
fn too_little_memory_is_a_refusal_with_a_size() {
    let folder = Folder::new();
    let rows = (0..3000).map(|row| format!("{},c{}\n", row * 7919 % 3001, row % 150));
    folder.write("many.csv", &format!("x,y\n{}", String::from_iter(rows)));
    let fit = "fit many.csv --target y --model forest --set n_estimators=25 --save m.fw";
    folder.run(fit);
    let megabytes = folder.path("m.fw").metadata().unwrap().len() / 1_000_000;
    for line in [fit, "predict m.fw many.csv"] {
        // The limit is on data alone, so that the size of the program does not count.
        let limited = format!("ulimit -d {}; $0 --threads 2 {line}", 10_000 + 500 * megabytes);
        let output = shell(&folder, &limited);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{line}: {message}");
        assert!(
            message.contains("B, which is more memory") && !message.contains(" 0.0 "),
            "{message}"
        );
    }
}

#[test]
fn batches_fit_a_file_four_times_the_memory_that_is_allowed() {
    const CAP_KB: usize = 80_000;
    let (folder, remark) = (Folder::new(), "x".repeat(4000));
    let mut file = std::fs::File::create(folder.path("large.csv")).unwrap();
    file.write_all(b"a,b,y,remark\n").unwrap();
    for row in 0..CAP_KB * 1024 / 1000 {
        let (a, b) = (row * 7919 % 10_007, row * 31 % 997);
        file.write_all(format!("{a},{b},{},{remark}\n", a + 2 * b).as_bytes()).unwrap();
    }
    let fit = "fit large.csv -t y --features a,b --batches --json -m ols";
    let output = shell(&folder, &format!("ulimit -d {CAP_KB}; $0 --threads 2 {fit}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let run: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!((run["coefficients"]["b"].as_f64().unwrap() - 2.0).abs() < 1e-9);
}
