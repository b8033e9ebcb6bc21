//! Turns preprocessed C declarations on stdin into the subroutines that `tephrite.f90` includes.
//!
//! Fortran has no templates, and this way the module cannot disagree with the headers.

use std::io::{Result, read_to_string, stdin};

/// A subroutine in the making.
#[derive(Default)]
struct Wrapper {
    /// Its own arguments, and their declarations.
    dummies: Vec<(String, String)>,
    /// The C function's parameters, their declarations, and what is passed for them.
    in_c: Vec<(String, String, String)>,
}

impl Wrapper {
    fn take(&mut self, name: &str, kind: &str) {
        self.dummies.push((name.into(), format!("{kind}, intent(in) :: {name}")));
    }

    fn pass(&mut self, name: &str, kind: &str, value: impl Into<String>) {
        self.in_c.push((name.into(), format!("{kind}, value :: {name}"), value.into()));
    }

    fn convert(&mut self, name: &str, kind: &str, kind_in_c: &str, value: String) {
        self.take(name, kind);
        self.pass(name, kind_in_c, value);
    }

    fn by_reference(&mut self, name: &str, declaration: String) {
        self.in_c.push((name.into(), declaration.clone(), name.into()));
        self.dummies.push((name.into(), declaration));
    }

    fn add(&mut self, parameter: &str) {
        let (is_const, is_array, is_pointer) =
            (parameter.starts_with("const "), parameter.ends_with("[]"), parameter.contains('*'));
        let bare = parameter.trim_start_matches("const ").trim_end_matches("[]").replace('*', " ");
        let [kind, name] = bare.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("cannot read the parameter {parameter:?}")
        };
        let mut flag =
            |letters: &str| self.convert(name, "character", C_INT, format!("flag({name}, '{letters}')"));
        match (kind, name) {
            ("clblasTranspose", _) => flag("NTC"),
            ("clblasUplo", _) => flag("UL"),
            ("clblasDiag", _) => flag("UN"),
            ("clblasSide", _) => flag("LR"),
            ("clblasOrder", _) => self.pass(name, C_INT, "clblas_column_major"),
            ("tephrite_order", _) => self.pass(name, C_INT, "column_major"),
            ("tephrite_context", _) => self.pass(name, C_PTR, "cx%handle"),
            (_, "queue_count") => self.pass(name, C_INT, "1_c_int"),
            (_, "queues") => self.in_c.push((name.into(), format!("{C_PTR} :: {name}"), "cx%queue".into())),
            (_, "wait_count") => self.pass(name, C_INT, "0_c_int"),
            (_, "waits" | "events" | "scratch") => self.pass(name, C_PTR, "c_null_ptr"),
            ("cl_mem" | "tephrite_memory", _) => {
                self.convert(name, "type(tephrite_pointer)", C_PTR, format!("{name}%memory"));
            }
            _ if is_array || kind == "void" => {
                let intent = if is_const { "in" } else { "inout" };
                self.by_reference(name, format!("{}, intent({intent}) :: {name}(*)", fortran_type(kind)));
            }
            _ if is_pointer => {
                self.by_reference(name, format!("{}, intent(out) :: {name}", fortran_type(kind)))
            }
            ("size_t", _) => match name.strip_suffix("_offset") {
                Some(array) => self.pass(name, C_SIZE, format!("{array}%offset")),
                None => self.convert(name, "integer", C_SIZE, format!("int({name}, c_size_t)")),
            },
            ("int", _) => self.convert(name, "integer", C_INT, format!("int({name}, c_int)")),
            ("char", _) => {
                self.convert(name, "character", "integer(c_signed_char)", format!("letter({name})"))
            }
            _ => self.convert(name, fortran_type(kind), fortran_type(kind), name.into()),
        }
    }

    fn print(&self, symbol: &str) {
        let name = symbol.replace("clblas", "tephrite_").to_lowercase();
        let dummies = self.dummies.iter().map(|(name, _)| name);
        println!("subroutine {name}(cx, {}, stat)", listed(dummies));
        println!("  type(tephrite_context), intent(in) :: cx");
        self.dummies.iter().for_each(|(_, declaration)| println!("  {declaration}"));
        println!("  integer, intent(out), optional :: stat");
        println!("  interface");
        println!("    integer(c_int) function in_c({}) &", listed(self.in_c.iter().map(|(name, ..)| name)));
        println!("        bind(c, name='{symbol}')");
        println!("      import");
        self.in_c.iter().for_each(|(_, declaration, _)| println!("      {declaration}"));
        println!("    end function\n  end interface");
        println!("  call report(in_c({}), &", listed(self.in_c.iter().map(|(.., value)| value)));
        println!("      '{name}', stat)\nend subroutine\n");
    }
}

const C_INT: &str = "integer(c_int)";
const C_SIZE: &str = "integer(c_size_t)";
const C_PTR: &str = "type(c_ptr)";

fn fortran_type(in_c: &str) -> &'static str {
    match in_c {
        "float" | "cl_float" => "real(c_float)",
        "double" | "cl_double" => "real(c_double)",
        "tephrite_complex_float" | "FloatComplex" => "complex(c_float_complex)",
        "tephrite_complex_double" | "DoubleComplex" => "complex(c_double_complex)",
        "tephrite_half" => "integer(c_int16_t)",
        "int" | "tephrite_route" => C_INT,
        "void" => "type(*)",
        _ => panic!("{in_c} has no Fortran type"),
    }
}

/// Four to a line, which keeps within Fortran's 132 columns.
fn listed<'a>(items: impl Iterator<Item = &'a String>) -> String {
    let items: Vec<_> = items.map(String::as_str).collect();
    items.chunks(4).map(|line| line.join(", ")).collect::<Vec<_>>().join(", &\n        ")
}

fn main() -> Result<()> {
    println!("! Generated from Tephrite's C headers, for tephrite.f90.\n");
    for declaration in read_to_string(stdin())?.split(';') {
        let Some((head, parameters)) = declaration.split_once('(') else { continue };
        let mut wrapper = Wrapper::default();
        parameters
            .trim_end()
            .trim_end_matches(')')
            .split(',')
            .for_each(|parameter| wrapper.add(parameter.trim()));
        wrapper.print(head.split_whitespace().last().expect("a declaration has a name"));
    }
    Ok(())
}
