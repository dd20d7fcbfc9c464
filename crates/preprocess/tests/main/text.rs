use fitwright_preprocess::prelude::*;
use fitwright_preprocess::{TextKind, TfidfModel};

use crate::*;

/// One column `t` with these texts, and these targets or else zeros.
fn texts(all: &[impl AsRef<str>], y: &[f64]) -> Dataset<'static, Regression> {
    let mut levels: Vec<&str> = all.iter().map(AsRef::as_ref).collect();
    levels.sort_unstable();
    levels.dedup();
    let code = |(row, _): (usize, usize)| levels.binary_search(&all[row].as_ref()).unwrap() as f64;
    let y = if y.is_empty() { vec![0.0; all.len()] } else { y.to_vec() };
    let data = Dataset::new(Array2::from_shape_fn((all.len(), 1), code), y).unwrap();
    data.with_names(["t"]).unwrap().with_levels("t", levels).unwrap()
}

fn terms(step: Tfidf, text: &str) -> Vec<String> {
    let x = fit_and_apply(&step, &texts(&[text], &[])).unwrap();
    x.schema().names().unwrap().iter().map(|name| name[2..].replace('"', "")).collect()
}

#[test]
fn tfidf_matches_scikit_learn() -> Result<()> {
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("../data/text.json")).unwrap();
    let read = |key: &str| serde_json::from_value::<Vec<String>>(stored[key].clone()).unwrap();
    let (train, new) = (texts(&read("train"), &[]), texts(&read("new"), &[]));
    for (name, step) in [
        ("words", Tfidf::new()),
        ("pairs", Tfidf::new().words(2).min_rows(2).sublinear(true)),
        ("characters", Tfidf::new().words(0).shortest_characters(2).characters(3)),
    ] {
        let due: [Vec<f64>; 2] = serde_json::from_value(stored[name].clone()).unwrap();
        let (model, x) = step.fit_transform(&train, &Context::new())?;
        assert_elements(Ok(x), due[0].clone());
        assert_elements(model.transform(&train), due[0].clone());
        assert_elements(model.transform(&new), due[1].clone());
    }
    Ok(())
}

#[test]
fn words_are_found_in_any_script() {
    let words = |text| terms(Tfidf::new(), text);
    assert_eq!(words("Привет, МИР!"), ["мир", "привет"]);
    assert_eq!(words("नमस्ते दुनिया"), ["दुनिया", "नमस्ते"]);
    assert_eq!(words("CAFÉ cafe\u{301} ｃａｆé"), ["café"]);
    assert_eq!(words("don’t"), words("don't"));
    assert_eq!(terms(Tfidf::new().words(2), "很好。"), ["好", "很", "很 好"]);
    assert_eq!(terms(Tfidf::new().words(0).characters(3), "été"), [" ét", "té ", "été"]);
}

#[test]
fn a_fitted_step_holds_no_training_text_and_reads_new_text() -> Result<()> {
    let model: TfidfModel = Tfidf::new().fit(&texts(&["red apple", "green apple"], &[]))?;
    assert!(model.schema().levels(0).unwrap().is_empty());
    assert_elements(
        model.transform(&texts(&["Green?", "pear"], &[])),
        [0.0, 1.0, 0.0, 0.0, 0.0, 0.0],
    );
    assert_refused(Tfidf::new().columns([0]).fit(&rows([[1.0]])), ErrorKind::Column, "not text");
    assert_refused(
        Tfidf::new().characters(2).fit(&texts(&["a"], &[])),
        ErrorKind::Setting,
        "3 to 2",
    );
    Ok(())
}

/// Six words each from `w0` to `w59`, spelt in letters.
fn reviews(count: usize, seed: u64) -> Vec<String> {
    let mut random = fitwright_core::Random::new(seed, 0);
    let mut word = |_| {
        let number = random.below(60) as u8;
        String::from_utf8(vec![b'a' + number / 8, b'k' + number % 8, b'a' + number % 7]).unwrap()
    };
    (0..count).map(|_| (0..6).map(&mut word).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn text_scores_predict_new_rows_and_do_not_reveal_targets() -> Result<()> {
    let signal = |all: &[String]| {
        all.iter().map(|text| text.matches("aka").count() as f64).collect::<Vec<_>>()
    };
    let (train, new) = (reviews(400, 1), reviews(200, 2));
    let model = TextEncoder::new().fit(&texts(&train, &signal(&train)))?;
    let scores = model.transform(&texts(&new, &[]))?.column("score(t)")?;
    assert!(correlation(&scores, &signal(&new)) > 0.9);

    let mut random = fitwright_core::Random::new(3, 0);
    let noise: Vec<f64> = train.iter().map(|_| random.normal()).collect();
    let data = texts(&train, &noise);
    let (model, held_out) = TextEncoder::new().fit_transform(&data, &Context::new())?;
    for score in ["score(t)", "close_score(t)", "naive_score(t)"] {
        assert!(correlation(&model.transform(&data)?.column(score)?, &noise) > 0.5, "{score}");
        assert!(correlation(&held_out.column(score)?, &noise).abs() < 0.2, "{score}");
    }
    assert_eq!(held_out.column("t:svd3")?, model.transform(&data)?.column("t:svd3")?);
    Ok(())
}

#[test]
fn the_naive_score_adds_up_the_smoothed_mean_target_of_each_term() -> Result<()> {
    let y = ndarray::Array1::from_iter((0..50).map(|row| f64::from(row % 7)));
    let (train, new) = (texts(&reviews(50, 1), &y.to_vec()), texts(&reviews(9, 2), &[]));
    let tfidf = Tfidf::new().words(2).characters(4).min_rows(2).sublinear(true).fit(&train)?;
    let vectors = |rows| tfidf.transform(rows)?.to_array();
    let (x, mean) = (vectors(&train)?, y.sum() / 50.0);
    let typical = x.sum() / x.iter().filter(|&&value| value != 0.0).count() as f64;
    // Words and characters each add one row to the smoothing.
    let effects = (y - mean).dot(&x) / (x.sum_axis(ndarray::Axis(0)) + 2.0 * typical);
    let due = vectors(&new)?.dot(&effects) + mean;

    let found = TextEncoder::new().fit(&train)?.transform(&new)?.column("naive_score(t)")?;
    assert!(due.std(0.0) > 0.1 && due.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-5));
    Ok(())
}

#[test]
fn free_text_is_told_from_identifiers_and_categories() {
    let kind = |make: &dyn Fn(u64) -> String, n_rows| {
        TextKind::of(&(1..=300).map(make).collect::<Vec<_>>(), n_rows)
    };
    let hash = |n: u64| n.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let uuid =
        |n| format!("{:08x}-{:04x}-{:04x}", hash(n) >> 32, hash(n) as u16, (hash(n) >> 16) as u16);
    let chinese = |n: u64| {
        (0..8)
            .map(|at| char::from_u32(0x4E00 + (hash(n) >> (7 * at)) as u32 % 90).unwrap())
            .collect()
    };
    assert_eq!(kind(&uuid, 300), TextKind::Identifier);
    assert_eq!(kind(&|n| format!("Customer no. {n}"), 300), TextKind::Identifier);
    assert_eq!(kind(&|n| format!("SKU-{n}"), 3000), TextKind::Category);
    assert_eq!(kind(&chinese, 300), TextKind::FreeText);
    assert_eq!(TextKind::of(&reviews(300, 1), 320), TextKind::FreeText);
    assert_eq!(TextKind::of(&reviews(300, 1), 3000), TextKind::Phrases);
    assert_eq!(TextKind::of(&reviews(12, 1), 3000), TextKind::Category);
}

#[test]
fn no_training_text_stays_in_front_of_a_model_that_reads_text_itself() -> Result<()> {
    let (all, y) = (reviews(60, 1), (0..60).map(f64::from).collect::<Vec<_>>());
    let model =
        Prepared::new(Prepared::new(fitwright_linear::Ridge::new())).fit(&texts(&all, &y))?;
    assert!(model.schema().levels(0).unwrap().is_empty());
    assert!(model.predict(&texts(&reviews(1, 2), &[]))?[0].is_finite());
    Ok(())
}

#[test]
fn the_encoder_counts_what_n_grams_miss() -> Result<()> {
    let model = TextEncoder::new().scores(false).fit(&texts(&reviews(20, 1), &[]))?;
    let encoded = model.transform(&texts(&["WIN 25 Éclairs!!", ""], &[]))?;
    let due = [16.0, 3.0, 2.0, 0.25, 0.125, 0.0, 0.0, 0.0, 0.0, 0.0];
    assert_elements(encoded.take_columns(&[0, 1, 2, 3, 4]), due);
    Ok(())
}
