//! One row, down several trees at a time so that their loads overlap.

use crate::trees::ensemble::Member;

/// The trees that one row walks down together.
const ABREAST: usize = 8;

/// Adds the value of each tree for one row to `sums`.
pub(super) fn accumulate_row(members: &[Member], row: &[f64], sums: &mut [f64]) {
    let mut add = |member: &Member, leaf: usize| {
        member.tree.at(leaf).add_value_to(&mut sums[member.output..]);
    };
    // A leaf that keeps step reads column 0.
    let (groups, rest) = if row.is_empty() { (&[][..], members) } else { members.as_chunks() };
    let is_complete = !groups.is_empty() && !row.iter().fold(false, |any, v| any | v.is_nan());
    for group in groups {
        let leaves = match (group.iter().any(|m: &Member| m.tree.has_categories()), is_complete) {
            (false, true) => descend_abreast::<false, false>(group, row),
            (false, false) => descend_abreast::<true, false>(group, row),
            (true, _) => descend_abreast::<true, true>(group, row),
        };
        group.iter().zip(leaves).for_each(|(member, leaf)| add(member, leaf));
    }
    rest.iter().for_each(|member| add(member, member.tree.leaf(|column| row[column]).index()));
}

fn descend_abreast<const MISSING: bool, const CATEGORIES: bool>(
    members: &[Member; ABREAST],
    row: &[f64],
) -> [usize; ABREAST] {
    let packed = members.each_ref().map(|member| member.tree.packed());
    let mut nodes = [0; ABREAST];
    loop {
        let mut moved = 0;
        for ((node, packed), member) in nodes.iter_mut().zip(packed).zip(members) {
            let packed_node = packed[*node];
            let next = packed_node.next::<MISSING, CATEGORIES>(
                row[packed_node.column()],
                &member.tree,
                *node,
            );
            moved |= next ^ *node;
            *node = next;
        }
        if moved == 0 {
            return nodes;
        }
    }
}
