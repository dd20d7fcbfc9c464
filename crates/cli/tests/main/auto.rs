//! The default model.

use crate::Folder;

#[test]
fn the_default_model_saves_a_spec_that_refits_it() {
    let folder = Folder::new();
    let fit = "fit penguins.csv --target sex --set max_candidates=2 --seconds 600 --save a.fw";
    for options in ["", " --refit"] {
        let run = folder.json(&format!("{fit}{options}"));
        assert_eq!(
            (&run["model"], run["leaderboard"].as_array().unwrap().len()),
            (&"auto".into(), 2)
        );
        assert!(run["scores"]["test"]["accuracy"].as_f64().unwrap() > 0.8);
        folder.write("spec.json", &folder.json("info a.fw")["spec"].to_string());
        assert!(!folder.read("spec.json").contains("seconds"));
        folder.run("fit penguins.csv --config spec.json --save b.fw");
        let predict = |model| folder.run(&format!("predict {model} penguins.csv --proba"));
        assert_eq!(predict("a.fw"), predict("b.fw"));
    }
    assert!(folder.run("explain a.fw penguins.csv").contains("body_mass_g"));
    folder.run("export a.fw --output a.onnx");
}

#[test]
fn seconds_are_refused_where_they_mean_nothing() {
    let (folder, fit) = (Folder::new(), "fit iris.csv --target species --seconds");
    folder.refuses(&format!("{fit} 5 --model tree"), &["--seconds", "tree"]);
    folder.refuses(&format!("{fit} 0"), &["seconds", "above 0"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_what_is_done() {
    let folder = Folder::new();
    // A target with no noise, on which boosters go on for thousands of rounds.
    let row = |n: u64| format!("{},{},{}\n", n % 997, n % 101, (n % 997) * (n % 101));
    folder.write("rows.csv", &("a,b,y\n".to_owned() + &(0..30_000).map(row).collect::<String>()));
    let mut command = folder.command("fit rows.csv --target y --seconds inf --save a.fw");
    // Until the search has begun, Ctrl-C ends the command, so each try waits longer.
    for wait in (0..6).map(|tries| std::time::Duration::from_millis(500 << tries)) {
        let pipe = std::process::Stdio::piped;
        let child = command.stdout(pipe()).stderr(pipe()).spawn().unwrap();
        std::thread::sleep(wait);
        std::process::Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap();
        let output = child.wait_with_output().unwrap();
        if output.status.success() {
            assert!(String::from_utf8_lossy(&output.stderr).contains("models so far"));
            assert!(folder.run("predict a.fw rows.csv").lines().count() > 30_000);
            return;
        }
    }
    panic!("Ctrl-C kept nothing");
}
