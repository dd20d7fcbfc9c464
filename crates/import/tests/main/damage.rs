//! Damaged and hostile files give an error or a working model, in memory that follows their size.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use fitwright_core::Random;
use fitwright_import::prelude::*;
use fitwright_inspect::shap_values;

use crate::{folder, model_ref};

thread_local! {
    /// The bytes that this thread holds, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    let (held, most) = HELD.get();
    HELD.set((held + change, most.max(held + change)));
}

// SAFETY: both calls go to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: `memory` came from `System`, with this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Whether the bytes import. If they do, the model is used.
fn imports(bytes: &[u8]) -> bool {
    HELD.set((0, 0));
    let outcome = Import::new().from_bytes(bytes);
    let most = HELD.get().1 as usize;
    assert!(most <= 100_000 + 100 * bytes.len(), "{} bytes took {most}", bytes.len());
    let Ok(imported) = outcome else { return false };
    let schema = model_ref(&imported).schema();
    if schema.n_columns() < 1000 {
        let cells = ndarray::Array2::from_shape_fn((2, schema.n_columns()), |(row, _)| {
            [f64::NAN, 0.0][row]
        });
        let Ok(x) = schema.align(&cells.into()) else { return true };
        model_ref(&imported).outputs(&x).unwrap();
        _ = match &imported {
            Imported::Regressor(model) => shap_values(model, &x),
            Imported::Classifier(model) => shap_values(model, &x),
        };
    }
    true
}

const SEEDS: [&str; 6] = [
    "lightgbm-multiclass.txt",
    "lightgbm-codes.txt",
    "xgboost-softprob.json",
    "xgboost-dart.json",
    "xgboost-softprob.ubj",
    "xgboost-codes.ubj",
];

#[test]
fn random_damage_never_panics() -> Result<()> {
    let numbers = [
        "0",
        "1",
        "2",
        "-1",
        "7",
        "4294967295",
        "99999999",
        "18446744073709551615",
        "1e999",
        "NaN",
        "",
    ];
    let n_trials = std::env::var("FITWRIGHT_FUZZ").map_or(1500, |count| count.parse().unwrap());
    for (seed, name) in SEEDS.into_iter().enumerate() {
        let (whole, mut random) =
            (std::fs::read(folder().join(name))?, Random::new(seed as u64, 0));
        let mut trial = || {
            let mut bytes = whole.clone();
            for _ in 0..=random.below(3) {
                let (at, other) = (random.below(bytes.len()), random.below(bytes.len()));
                let digits = bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                match random.below(5) {
                    0 => bytes[at] = random.below(256) as u8,
                    1 => bytes[at] = bytes[other],
                    2 => drop(bytes.drain(at..bytes.len().min(at + random.below(9)))),
                    _ if name.ends_with("ubj") => {
                        bytes[at] = [0, 1, 2, 0x7f, 0xff][random.below(5)]
                    }
                    _ => drop(
                        bytes.splice(at..at + digits, numbers[random.below(numbers.len())].bytes()),
                    ),
                }
            }
            imports(&bytes)
        };
        let survivors = (0..n_trials).filter(|_| trial()).count();
        // Both outcomes must be common, or the damage reaches too little.
        assert!((n_trials / 20..n_trials * 19 / 20).contains(&survivors), "{name}: {survivors}");
    }
    Ok(())
}

#[test]
fn a_file_that_is_cut_off_is_refused() -> Result<()> {
    for name in SEEDS {
        let whole = std::fs::read(folder().join(name))?;
        // LightGBM's own command writes no last line of levels, so its absence is no fault.
        let end =
            whole.windows(17).position(|text| text == b"end of parameters").unwrap_or(whole.len());
        assert!((0..end).step_by(7).all(|length| !imports(&whole[..length])), "{name}");
    }
    Ok(())
}

#[test]
fn counts_cycles_and_nesting_cannot_exhaust_the_reader() -> Result<()> {
    let edited = |name: &str, from: &str, to: &str| {
        let text = std::fs::read_to_string(folder().join(name)).unwrap();
        assert!(text.contains(from), "{from}");
        text.replace(from, to).into_bytes()
    };
    let huge = i64::MAX.to_be_bytes();
    for (case, bytes) in [
        edited("lightgbm-binary.txt", "num_leaves=", "num_leaves=99999999999"),
        edited("lightgbm-multiclass.txt", "=3\n", "=3000000000\n"),
        edited("xgboost-softprob.json", "\"num_class\":\"3", "\"num_class\":\"3000000000"),
        edited("xgboost-softprob.json", "\"num_feature\":\"5", "\"num_feature\":\"5000000000"),
        edited("xgboost-dart.json", "\"left_children\":[1,", "\"left_children\":[0,"),
        [&b"{i\x01a[$d#L"[..], &huge].concat(),
        [&b"{i\x01a[$Z#l\0\x01\0\0"[..], &[0; 70_000]].concat(),
        [&b"{i\x01a"[..], &[b'['; 100_000]].concat(),
        [&b"{\"learner\":{\"gradient_booster\":"[..], &b"{\"gbtree\":".repeat(20_000)].concat(),
    ]
    .into_iter()
    .enumerate()
    {
        assert!(!imports(&bytes), "case {case}");
    }
    Ok(())
}
