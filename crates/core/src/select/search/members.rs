//! A candidate's parameters, one for each column of the results.

use std::fmt::Debug;

/// A candidate that has `N` parameters: a tuple or an array of that length, or for one, anything.
#[diagnostic::on_unimplemented(
    message = "the candidate `{Self}` does not have {N} parameters",
    note = "give one name for each member of the tuple"
)]
pub trait Members<const N: usize> {
    /// Each parameter as it is shown.
    fn members(&self) -> Vec<String>;
}

fn shown(member: &impl Debug) -> String {
    format!("{member:?}").trim_matches('"').to_owned()
}

impl<P: Debug> Members<1> for P {
    fn members(&self) -> Vec<String> {
        vec![shown(self)]
    }
}

macro_rules! members {
    ($($count:literal ($($type:ident $index:tt),+))*) => {$(
        impl<$($type: Debug),+> Members<$count> for ($($type,)+) {
            fn members(&self) -> Vec<String> {
                vec![$(shown(&self.$index)),+]
            }
        }

        impl<P: Debug> Members<$count> for [P; $count] {
            fn members(&self) -> Vec<String> {
                self.iter().map(shown).collect()
            }
        }
    )*};
}

members! {
    2 (A 0, B 1)
    3 (A 0, B 1, C 2)
    4 (A 0, B 1, C 2, D 3)
    5 (A 0, B 1, C 2, D 3, E 4)
    6 (A 0, B 1, C 2, D 3, E 4, F 5)
    7 (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    8 (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
