//! Fitting from moments.

use crate::common::*;

#[test]
fn batches_merged_through_serde_give_the_fit_on_all_rows() {
    let (mut x, y) = generated(1, 300, 8, 1.0);
    x.column_mut(6).fill(0.1);
    let copy = x.column(0).to_owned();
    x.column_mut(7).assign(&copy);
    let data = Dataset::new(x, y).unwrap().with_weights(uneven(300)).unwrap();
    let batch = |rows: std::ops::Range<usize>| data.take_rows(&rows.collect::<Vec<_>>()).unwrap();
    let mut moments = LinearMoments::of(&batch(0..1)).unwrap();
    moments.add(&batch(1..120)).unwrap();
    let sent = serde_json::to_string(&LinearMoments::of(&batch(120..300)).unwrap()).unwrap();
    moments.merge(&serde_json::from_str(&sent).unwrap()).unwrap();
    assert_eq!(moments.n_rows(), 225);
    for intercept in [true, false] {
        let ols = Ols::new().fit_intercept(intercept);
        assert_near(&terms(&ols.fit_moments(&moments).unwrap()), &fit(ols, &data), 1e-10);
        let ridge = Ridge::new().standardize(true).fit_intercept(intercept);
        assert_near(&terms(&ridge.fit_moments(&moments).unwrap()), &fit(ridge, &data), 1e-10);
        let net = ElasticNet::new().alpha(0.1).fit_intercept(intercept);
        assert_near(&terms(&net.fit_moments(&moments).unwrap()), &fit(net, &data), 1e-8);
    }
}

#[test]
fn batches_are_matched_by_name_and_keep_their_digits_under_an_offset() {
    let first = rows(5, |i| ([1.7e12 + i as f64, B[i]], Y[i])).with_names(["a", "b"]).unwrap();
    let second = rows(7, |i| ([B[i + 5], 1.7e12 + (i + 5) as f64], Y[i + 5]))
        .with_names(["b", "a"])
        .unwrap();
    let mut moments = LinearMoments::of(&first).unwrap();
    let refused = moments.merge(&LinearMoments::of(&second).unwrap()).unwrap_err();
    assert_eq!(refused.to_string(), "cannot merge column `b` into column `a`");
    moments.add(&second).unwrap();
    assert_relative(
        Ols::new().fit_moments(&moments).unwrap().coefficients(),
        &SMALL_OLS[..2],
        1e-13,
    );
}

#[test]
fn inconsistent_moments_do_not_load() {
    let text = serde_json::to_string(&LinearMoments::of(&small()).unwrap()).unwrap();
    assert!(
        serde_json::from_str::<LinearMoments>(&text.replace("\"n_columns\":2", "\"n_columns\":3"))
            .is_err()
    );
}
