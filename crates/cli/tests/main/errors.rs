use crate::Folder;

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let folder = Folder::new();
    folder.refuses("fit penguins.csv --target speceis --model tree", &["`speceis`", "`species`"]);
    folder.refuses("fit penguins.csv --target species --model forrest", &["similar", "forest"]);
    folder.refuses(
        "fit penguins.csv --target species --model tree --set max_dept=2",
        &["did you mean `max_depth`"],
    );
    folder.refuses(
        "compare penguins.csv --target species --metric acuracy",
        &["did you mean `accuracy`"],
    );
}

#[test]
fn bad_settings_and_tasks_are_named() {
    let (folder, fit) = (Folder::new(), "fit penguins.csv --target");
    folder.refuses(
        &format!("{fit} year --model ridge --set alpha=much"),
        &["alpha=much", "a number"],
    );
    folder.refuses(&format!("{fit} year --model ridge --set alpha=-1"), &["alpha", "-1"]);
    folder.refuses(
        &format!("{fit} year --model ridge --set alpha=1 --set alpha=2"),
        &["more than once"],
    );
    folder.refuses(&format!("{fit} species --model ols"), &["ols predicts numbers"]);
    folder
        .refuses(&format!("{fit} year --model logistic --task regression"), &["predicts classes"]);
    folder.refuses(
        &format!("{fit} bill_length_mm --model logistic"),
        &["different values", "regression"],
    );
    folder.refuses("fit nowhere.csv --target y --model ols", &["nowhere.csv"]);
    folder.refuses("predict iris.csv iris.csv", &["not a fitwright model"]);
}

#[test]
fn no_output_may_replace_an_input() {
    let (folder, fit) = (Folder::new(), "fit iris.csv --target species --model tree");
    let before = folder.read("iris.csv");
    folder.refuses(&format!("{fit} --save ./iris.csv"), &["will not write"]);
    folder.refuses(&format!("{fit} --save out --report out"), &["will not write"]);
    folder.refuses(&format!("{fit} --save missing/m.fw"), &["folder does not exist"]);
    folder.run(&format!("{fit} --save m.fw"));
    folder.refuses("predict m.fw iris.csv --output iris.csv", &["will not write"]);
    assert_eq!(folder.read("iris.csv"), before);
}
