//! Geometry and parameter files.

use tephrite_dda::{Averaging, Voxels};

use crate::support::{rule_text, with_file};

const DDSCAT_HEADER: &str = "2 cubes\n2 = NAT\n1 0 0 = A_1 vector\n0 1 0 = A_2 vector\n1. 1. 1. = spacings\n";
const DDSCAT_ROWS: &str = "JA IX IY IZ ICOMP(x,y,z)\n1 -1 5 7 1 1 1\n2 1 5 8 2 2 2\n";

fn read(contents: impl AsRef<[u8]>) -> Result<Voxels, String> {
    with_file(contents, |path| Voxels::read(path)).map_err(|error| error.to_string())
}

#[test]
fn every_format_gives_the_same_voxels() {
    let expected = Voxels::new([([0, 0, 0], 0), ([2, 0, 1], 1)]).unwrap();
    assert_eq!((expected.count(), expected.grid(), expected.domains()), (2, [3, 1, 2], 2));
    for text in [
        "# a comment\nNmat=2\n-1 5 7 1\n\n1 5 8 2\n",
        "\u{feff}NMAT = 3\r\n1\t5\t8\t2\r\n-1\t5\t7\t1",
        "Two cubes\rnmat=2;;;\rx;y;z;domain\r-1;5;7;1\r;;;\r1;5;8;2 # the last\r",
        "Nmat=2\n-1.0e+00,5.0,7.0,1.0\n\"1\",\"5\",\"8\",\"2\"\n",
        "Nmat=2\n\u{2212}1 5 7 1\n1 5 8 2\n",
        "Nmat=2\n,x (d),y (d),z (d),domain\n,-1, 5, 7, 1,,\n,1, 5, 8, 2,,\n",
        &format!("{DDSCAT_HEADER}{DDSCAT_ROWS}"),
        &format!("{DDSCAT_HEADER}0.5 0.5 0.5 = origin\n{DDSCAT_ROWS}"),
    ] {
        assert_eq!(read(text).as_ref(), Ok(&expected), "{text:?}");
    }
    let utf16: Vec<_> =
        "\u{feff}Nmat=2\n-1 5 7 1\n1 5 8 2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), Ok(expected));
}

#[test]
fn titles_may_hold_numbers() {
    let expected = Voxels::new([([0, 0, 0], 0), ([1, 0, 0], 0)]).unwrap();
    for title in ["2024 soot aggregate", "grid 16 16 16", "2 cubes", "V1,V2,V3", "ix iy iz", "-----", "Oil 3"]
    {
        assert_eq!(read(format!("{title}\n0 0 0\n1 0 0\n")).as_ref(), Ok(&expected), "{title}");
    }
}

#[test]
fn a_damaged_first_voxel_is_no_title() {
    for first in [
        "1O 0",
        "1:2:0",
        "\u{2013}1 \u{2013}1 0",
        "l O O",
        "NaN NaN NaN",
        "1 two 0",
        "1 2 0 top",
        "(1,2,0)",
        "1x2x0",
        "about 1,2,0",
        "#REF!,#REF!,#REF!",
    ] {
        let message = read(format!("Soot\n{first}\n5 5 5\n")).unwrap_err();
        assert!(
            message.contains("line 2: ") && message.contains("if it is a title, start it with #"),
            "{message}"
        );
    }
}

#[test]
fn bad_geometry_names_its_line() {
    let ddscat = format!("{DDSCAT_HEADER}{DDSCAT_ROWS}");
    for (text, cause) in [
        ("# nothing\n", "there are no voxels"),
        ("0 0 0\n\n1 0 0\n0 0 0\n", "line 4: the voxel of line 1 is repeated"),
        ("0 0 0\n1 0.5 0\n", "line 2: \"1 0.5 0\" must hold only"),
        ("l 0 0\n1 0 0\n", "line 1: "),
        ("0 0 0\n1 0\n", "line 2: \"1 0\" has 2 numbers"),
        ("0 0 0 1\n", "Nmat=K"),
        ("0 0 0\n0 0 3000000000\n", "line 2: "),
        ("0 0 0\n0 0 20000000\n", "line 2: the voxel is 16777216 cells or more"),
        ("Nmat=0\n0 0 0 1\n", "line 1: Nmat must be"),
        ("Nmat=2\n0 0 0 1\n1 0 0 3\n", "line 3: the domain must be from 1 to 2, not 3"),
        ("0 0 0\n\0", "not text"),
        ("0,0,0\n#N/A,0,1\n", "line 2: \"#N/A,0,1\" must hold only"),
        ("1,,0,2\n", "line 1: \"1,,0,2\" has an empty column"),
        ("Nmat=2\n0,,0,1,1\n", "line 2: \"0,,0,1,1\" has an empty column"),
        ("0;0;0\n;1;0;2\n", "line 2: \";1;0;2\" starts in another column"),
        ("0 0 0\n1,5 2\n", "line 2: \"1,5 2\" mixes separators"),
        ("0,0,0\n\"1,5\",2\n", "a comma within a number"),
        ("z,y,x\n0,1,2\n", "line 1: \"z,y,x\" has the columns in another order"),
        ("Y [d]\tX [d]\tZ [d]\n0\t1\t2\n", "in another order"),
        ("Nmat=2\ndomain x y z\n1 1 1 2\n", "line 2: \"domain x y z\" has the columns"),
        ("2024 soot\n0 0 0\n1 0 0\n2 0 0\nl 0 0\n", "line 5: \"l 0 0\" must hold only"),
        (&ddscat.replace("IX IY IZ", "IZ IY IX"), "line 6: "),
        (&ddscat.replace("2 = NAT", "3 = NAT"), "line 2: 3 dipoles are announced, but 2 follow"),
        (&ddscat.replace("1. 1. 1.", "1 1 2"), "line 5: the spacings differ"),
        (&ddscat.replace("2 2 2", "2 2 1"), "line 8: the three materials differ"),
    ] {
        let message = read(text).unwrap_err();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn averaging_rules_are_read_or_refused() {
    let read = |text: &str| with_file(text, |path| Averaging::read(path)).map_err(|error| error.to_string());
    let standard = rule_text([(0, 360, 5), (0, 180, 4), (0, 360, 4)]).replace("Jmin=1", "Jmin=2");
    let whole = Ok(Averaging::default().tolerance(0.0));
    assert_eq!(read(&standard.replace("eps=0\n", "").replace("Jmin=2\n", "")), whole);
    assert_eq!(
        read(&standard.replace("eps=0", "eps=1e-3").replacen("eps=1e-3", "eps=0", 1)),
        Ok(Averaging::default())
    );
    assert_eq!(read(&standard.to_uppercase().replace('=', " = ").replace('\n', "\r\n")), whole);
    for (old, new, cause) in [
        ("max=180", "max=181", "line 11: \"max=181\" needs an angle"),
        ("max=180", "max=22,5", "with a point for decimals"),
        ("Jmax=5", "Jmax=40", "line 5: "),
        ("Jmax=5\n", "", "line 1: alpha: Jmax is missing"),
        ("equiv=false", "equiv=no", "needs true or false"),
        ("eps=0", "tolerance=0", "line 6: \"tolerance=0\" sets none of"),
        ("gamma:", "beta:", "line 17: \"beta:\" repeats"),
        ("max=360", "max=-1", "alpha: min is above max"),
    ] {
        let message = read(&standard.replace(old, new)).unwrap_err();
        assert!(message.contains(cause), "{new}: {message}");
    }
}
