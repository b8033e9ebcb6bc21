//! Seeded properties of geometry files: every spelling gives the voxels, damage loses none, and nothing panics.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tephrite_dda::Voxels;

use crate::support::with_file;

const PIECES: &[&str] = &[
    "0 ",
    "1 ",
    "1 2 3",
    "1 2 3 1 1 1 1",
    "-",
    ".5",
    "2147483647 ",
    "Nmat=",
    "x y z",
    "soot",
    "é",
    "\u{2212}",
    "#",
    "#N/A",
    "\"",
    ",",
    ";",
    "\t",
    "\n",
    "\n",
    "\n",
    "\r",
];

fn read(text: &str) -> Result<Voxels, String> {
    with_file(text, |path| Voxels::read(path)).map_err(|error| error.to_string())
}

fn cells() -> impl Strategy<Value = Vec<([i32; 3], u16)>> {
    btree_map([-20..20, -20..20, -20..20], 0..3_u16, 1..8).prop_map(Vec::from_iter).prop_shuffle()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_spelling_gives_the_voxels(
        cells in cells(),
        is_ddscat: bool,
        title in select(&["", "# made by hand\n", "Soot 2024\n"][..]),
        separator in select(&[" ", "\t", ",", "; "][..]),
        line_end in select(&["\n", "\r\n", "\r"][..]),
    ) {
        let mut text = match is_ddscat {
            true => format!("{title}{} = NAT\n1 0 0\n0 1 0\n1 1 1\nJA IX IY IZ ICOMP(x,y,z)\n", cells.len()),
            false => format!("{title}Nmat=3\n"),
        };
        for (index, &([x, y, z], domain)) in (1..).zip(&cells) {
            let m = i32::from(domain) + 1;
            let row = if is_ddscat { vec![index, x, y, z, m, m, m] } else { vec![x, y, z, m] };
            text += &(row.iter().map(i32::to_string).collect::<Vec<_>>().join(separator) + "\n");
        }
        prop_assert_eq!(read(&text.replace('\n', line_end)), Ok(Voxels::new(cells).unwrap()));
    }

    #[test]
    fn a_wrong_character_loses_no_voxel(cells in cells(), place: Index, wrong in select(&["O", "l", "x", ".", ",", " ", "?", ""][..])) {
        let mut text: String = cells.iter().map(|([x, y, z], _)| format!("{x} {y} {z}\n")).collect();
        let at = place.index(text.len());
        text.replace_range(at..=at, wrong);
        prop_assert!(read(&text).ok().is_none_or(|voxels| voxels.count() == cells.len()), "{text:?}");
    }

    #[test]
    fn any_text_gives_voxels_or_one_line(pieces in vec(select(PIECES), 0..16)) {
        let text = pieces.concat();
        match read(&text) {
            Ok(voxels) => prop_assert!(voxels.count() <= text.split(['\n', '\r']).count()),
            Err(message) => prop_assert!(!message.contains(char::is_control)),
        }
    }
}
