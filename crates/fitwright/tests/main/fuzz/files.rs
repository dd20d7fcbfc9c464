//! Model files whose checksum is right and whose content is not.

use std::sync::LazyLock;

use fitwright::core::{FromPart, IntoFeatures, Part, Random, Registry};
use fitwright::experiment::{Classes, TableTask};
use fitwright::prelude::*;
use proptest::proptest;
use rmpv::Value;

use super::{config, exercise, pick};
use crate::bundled;

static ROWS: LazyLock<Table> = LazyLock::new(|| bundled("penguins").filter(|row| row % 9 == 3));

/// The bytes of a saved model of every kind.
static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1"));
    let mut paths: Vec<_> = folder.unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "fw"));
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
});

/// The parts of each file as plain values, with each part's content opened.
static TREES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let parts = FILES.iter().map(|bytes| Part::from_bytes(bytes).unwrap());
    let mut trees: Vec<_> = parts.map(|p| decode(&rmp_serde::to_vec_named(&p).unwrap())).collect();
    for tree in &mut trees {
        map_contents(tree, &|content| decode(content.as_slice().unwrap()));
    }
    trees
});

fn decode(mut bytes: &[u8]) -> Value {
    rmpv::decode::read_value(&mut bytes).unwrap()
}

fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).unwrap();
    bytes
}

fn map_contents(value: &mut Value, map: &impl Fn(&Value) -> Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| map_contents(item, map)),
        Value::Map(fields) => fields.iter_mut().for_each(|(key, value)| match key.as_str() {
            Some("content") => *value = map(value),
            _ => map_contents(value, map),
        }),
        _ => {}
    }
}

/// The values of every field with this name.
fn fields_named<'a>(name: &Value, value: &'a Value, found: &mut Vec<&'a Value>) {
    value.as_array().into_iter().flatten().for_each(|item| fields_named(name, item, found));
    for (key, value) in value.as_map().into_iter().flatten() {
        found.extend((key == name).then_some(value));
        fields_named(name, value, found);
    }
}

/// Changes one place, found by a random descent so that long lists do not hide the sizes.
fn damage(value: &mut Value, random: &mut Random) {
    let (deeper, way) = (random.below(8) > 0, random.below(4));
    match value {
        Value::Map(fields) if !fields.is_empty() => {
            let is_known = |key: &Value| key.as_str() == Some("kind");
            let is_empty = |value: &Value| value.as_array().is_some_and(Vec::is_empty);
            let tries = [(); 3].map(|()| random.below(fields.len()));
            let at =
                tries.into_iter().find(|&at| !is_known(&fields[at].0) && !is_empty(&fields[at].1));
            let (key, value) = &mut fields[at.unwrap_or(tries[0])];
            if deeper {
                return damage(value, random);
            }
            // The same field of another model is well formed, and at odds with its neighbours.
            let mut others = vec![&Value::Nil];
            fields_named(key, &TREES[random.below(TREES.len())], &mut others);
            *value = pick(random, &others).clone();
        }
        Value::Array(items) if !items.is_empty() && deeper => {
            let at = random.below(items.len());
            damage(&mut items[at], random);
        }
        Value::Array(items) => resize(items, random),
        Value::Binary(bytes) if !bytes.is_empty() && way > 0 => {
            let at = random.below(bytes.len());
            bytes[at] = pick(random, &[0, 1, 0x7f, 0xff, bytes[at] ^ 1]);
        }
        Value::Binary(bytes) => resize(bytes, random),
        Value::Integer(number) => {
            let n = number.as_u64().unwrap_or(0);
            let near = [0, 1, n.wrapping_add(1), n.wrapping_sub(1), n.wrapping_mul(2), 255];
            let far = [65_535, (1 << 31) - 1, u32::MAX.into(), 1 << 40, 1 << 63, u64::MAX];
            *value = pick(random, if way < 2 { &near } else { &far }).into();
        }
        Value::F64(_) | Value::F32(_) | Value::Nil => {
            let edges = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -1.0, 1e300, 1e-300];
            *value = pick(random, &edges).into();
        }
        Value::Boolean(flag) => *flag = !*flag,
        _ => *value = pick(random, &["", "sex", "Adelie", "pipeline"]).into(),
    }
}

fn resize<T: Clone>(items: &mut Vec<T>, random: &mut Random) {
    match random.below(4) {
        0 => items.clear(),
        1 => drop(items.pop()),
        2 => items.extend(items.last().cloned()),
        _ => random.shuffle(items),
    }
}

fn load_and_use<T: TableTask>(part: &Part, registry: &Registry) {
    match AnyModel::<T>::from_part(part, registry) {
        Ok(model) => (&*ROWS).into_aligned(model.schema()).iter().for_each(|x| exercise(&model, x)),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Format, "{error}"),
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn altered_content_is_refused_or_still_works(seed: u64) {
        let random = &mut Random::new(seed, 0);
        let mut tree = pick(random, &TREES);
        (0..=random.below(3)).for_each(|_| damage(&mut tree, random));
        map_contents(&mut tree, &|content| Value::Binary(encode(content)));
        if let Ok(part) = rmp_serde::from_slice(&encode(&tree)) {
            load_and_use::<Regression>(&part, &fitwright::registry());
            load_and_use::<Classes>(&part, &fitwright::registry());
        }
    }

    #[test]
    fn a_file_cut_short_or_with_any_byte_changed_is_refused(seed: u64) {
        let random = &mut Random::new(seed, 0);
        let mut bytes = pick(random, &FILES);
        let span = pick(random, &[24, bytes.len()]);
        let at = random.below(span);
        assert_eq!(Part::from_bytes(&bytes[..at]).unwrap_err().kind(), ErrorKind::Format);
        bytes[at] ^= 1 + random.below(255) as u8;
        assert_eq!(Part::from_bytes(&bytes).unwrap_err().kind(), ErrorKind::Format);
    }
}
