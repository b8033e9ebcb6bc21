//! Files of scattering angles, and of incident fields.

use tephrite::Complex64;
use tephrite_dda::{Beam, Cones, Directions, SolidAngle};

use crate::support::with_file;

const CIRCLE: &str = "min=0\nmax=360\nJmin=2\nJmax=5\neps=0\nequiv=true\nperiodic=true\n";

/// With the keys that ADDA's users leave in, though they are not needed.
const GRID: &str = "# angles\nglobal_type=grid\nN=2\npairs=\n0 0\n30 90\n\n\
                    theta:\ntype=range\nN=91\nmin=0\nmax=180\nvalues=\n0\n10\n\n\
                    phi:\ntype=range\nN=61\nmin=0\nmax=360\nvalues=\n0\n90\n";

fn directions(text: &str) -> Result<Directions, String> {
    with_file(text, |path| Directions::read(path)).map_err(|error| error.to_string())
}

#[test]
fn angles_are_read_as_users_save_them() {
    for text in [GRID.into(), GRID.replace('\n', " # a comment\r\n"), GRID.to_uppercase().replace('=', " = ")]
    {
        assert_eq!(directions(&text), Ok(Directions::default()), "{text}");
    }
    assert_eq!(
        directions(&GRID.replace("=grid", "=pairs")),
        Ok(Directions::pairs([[0.0, 0.0], [30.0, 90.0]]))
    );
    let listed = GRID.replace("type=range\nN=91", "type=values\nN=2").replace("N=61", "N=1");
    assert_eq!(directions(&listed), Ok(Directions::grid([0.0, 10.0], [180.0])));

    let cones = with_file(format!("{GRID}phi_integr:\n{CIRCLE}"), |path| Cones::read(path));
    assert_eq!(cones.unwrap(), Cones::default());
    let rule = format!("theta:\nmin=0\nmax=180\nJmax=6\nequiv=false\nperiodic=false\r\nphi:\n{CIRCLE}");
    assert_eq!(with_file(rule, |path| SolidAngle::read(path)).unwrap(), SolidAngle::default());
}

#[test]
fn bad_angles_name_their_line() {
    for (old, new, cause) in [
        ("global_type=grid\n", "", "global_type is missing"),
        ("=grid", "=mesh", "line 2: \"global_type=mesh\" needs grid or pairs"),
        // The next section's key must not stand in.
        ("max=180\n", "", "line 8: theta: max is missing"),
        ("max=180", "max=22,5", "line 12: \"max=22,5\" must be a name"),
        ("N=91", "N=0", "line 10: \"N=0\" needs a whole number"),
        ("N=91", "N=91\nN=19", "line 11: \"N=19\" repeats a setting"),
        ("type=range\nN=91", "type=values\nN=3", "line 13: \"values=\" has 2 rows, but N is 3"),
        ("grid\nN=2\npairs=\n0 0", "pairs\nN=2\npairs=\n0 0 0", "line 5: \"0 0 0\" is no row of `pairs`"),
        (
            "grid\nN=2\npairs=\n",
            "pairs\nN=1\npairs=",
            "line 4: \"pairs=0 0\" must have its numbers on the lines below",
        ),
    ] {
        let message = directions(&GRID.replace(old, new)).unwrap_err();
        assert!(message.contains(cause), "{new}: {message}");
    }
    let refusal = |text: &str| with_file(text, |path| Cones::read(path)).unwrap_err().to_string();
    assert!(refusal(GRID).contains("the section `phi_integr:` is missing"));
    assert!(refusal(&GRID.replace("=grid", "=pairs")).contains("needs `global_type=grid`"));
}

#[test]
fn a_field_is_read_or_refused() {
    let read = |text: &str| with_file(text, |path| Beam::read_field(path)).map_err(|error| error.to_string());
    let field = vec![[Complex64::new(1.0, 2.0), Complex64::new(3.0, 4.0), Complex64::new(5.0, -6e-3)]];
    for text in [
        "x y z |E|^2 Ex.r Ex.i Ey.r Ey.i Ez.r Ez.i\n0 0 0 9 1 2 3 4 5 -6e-03\n",
        "0;0;0;9;1;2;3;4;5;-0.006\r\n\r\n",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&field));
    }
    assert!(
        read("x y z\n0 0 0 1 2 3 4 5 6\n")
            .unwrap_err()
            .contains("line 2: \"0 0 0 1 2 3 4 5 6\" must be 10 numbers")
    );
    assert!(read("0 NaN 0 9 1 2 3 4 5 6\n").unwrap_err().contains("line 1: "));
    assert!(read("x y z I Ey.r Ey.i Ex.r Ex.i Ez.r Ez.i\n").unwrap_err().contains("in another order"));
    assert!(read("x y z\n0,5 0 9 1 2 3 4 5 6\n").unwrap_err().contains("a comma within a number"));
}
