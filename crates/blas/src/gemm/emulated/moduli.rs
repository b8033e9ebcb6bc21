//! The moduli of each precision, and the tables that the kernels need for them.

use tephrite_core::Precision;

/// Pairwise coprime, and the largest such that fit a byte.
const REAL: [u32; 14] = [256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199];
/// The same among those in which -1 has a square root `s`, so that `re + s im` and `re - s im` multiply separately.
const COMPLEX: [u32; 15] = [241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137, 113, 109, 101];

/// The share of the moduli's product that a sum may reach. It leaves room for a rough quotient in `modular_combine.cl`.
const LARGEST_SUM: f64 = 0.4;

/// As many as let the guard pass typical data, with a bit or two to spare.
pub(super) fn moduli(precision: Precision) -> &'static [u32] {
    let all: &[u32] = if precision.is_complex() { &COMPLEX } else { &REAL };
    if precision.is_double() { all } else { &all[..7] }
}

/// The residues of `re + root im`.
struct Plane {
    modulus: u32,
    root: u32,
}

impl Plane {
    fn all(precision: Precision) -> Vec<Self> {
        let planes_of = |&modulus: &u32| {
            let roots = match (1..modulus).find(|root| root * root % modulus == modulus - 1) {
                Some(root) if precision.is_complex() => vec![root, modulus - root],
                _ => vec![0],
            };
            roots.into_iter().map(move |root| Self { modulus, root })
        };
        moduli(precision).iter().flat_map(planes_of).collect()
    }

    fn reduced(&self, value: u128) -> u32 {
        (value % u128::from(self.modulus)) as u32
    }

    /// The weights of the four bytes of a word of a part, in the bytes of a word.
    fn byte_weights(&self, part: usize, word: usize) -> u32 {
        let factor = u128::from([1, self.root][part]);
        u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.reduced(factor << (32 * word + 8 * byte)) as u8))
    }

    /// Its weight in a part of a sum, in multiples of the other moduli's product.
    fn weight(&self, part: usize, product: u128) -> u32 {
        let divisor = if self.root == 0 { 1 } else { 2 * [1, self.root][part] };
        let others = self.reduced(product / u128::from(self.modulus)) * divisor;
        (1..self.modulus).find(|weight| weight * others % self.modulus == 1).expect("the moduli are coprime")
    }
}

/// OpenCL C that defines the tables.
pub(super) fn tables(precision: Precision) -> String {
    let (planes, parts) = (&Plane::all(precision), 0..1 + usize::from(precision.is_complex()));
    let (words, digits) = if precision.is_double() { (2, 7) } else { (1, 4) };
    let product: u128 = moduli(precision).iter().map(|&modulus| u128::from(modulus)).product();
    let digit_of = |value: u128, digit: usize| u32::from((value >> (16 * digit)) as u16);

    let mut byte_weights = Vec::new();
    for (plane, part) in planes.iter().flat_map(|plane| parts.clone().map(move |part| (plane, part))) {
        byte_weights.extend((0..words).map(|word| plane.byte_weights(part, word)));
    }
    let mut digit_weights = Vec::new();
    for (part, digit) in parts.flat_map(|part| (0..=digits).map(move |digit| (part, digit))) {
        let of = |plane: &Plane| match plane.weight(part, product) {
            weight if digit == digits => ((weight << 16) + plane.modulus / 2) / plane.modulus,
            weight => digit_of(product / u128::from(plane.modulus) * u128::from(weight), digit),
        };
        digit_weights.extend(planes.chunks(2).map(|pair| of(&pair[0]) | pair.get(1).map_or(0, of) << 16));
    }
    // The kernel adds a quarter of the range to each part.
    let bias = |plane: &Plane| plane.modulus - plane.reduced(u128::from(1 + plane.root) << (32 * words - 2));

    let arrays: [(&str, Vec<u32>); 6] = [
        ("moduli", planes.iter().map(|plane| plane.modulus).collect()),
        ("reciprocals", planes.iter().map(|plane| u32::MAX / plane.modulus + 1).collect()),
        ("biases", planes.iter().map(bias).collect()),
        ("byte_weights", byte_weights),
        ("digit_weights", digit_weights),
        ("negated_product", (0..digits).map(|digit| digit_of(product.wrapping_neg(), digit)).collect()),
    ];
    let defined = arrays.map(|(name, values)| {
        let listed: Vec<_> = values.iter().map(|value| format!("{value}u")).collect();
        format!("__constant uint {name}[] = {{{}}};\n", listed.join(", "))
    });
    format!(
        "{}__constant float norm_limit = {:e}f;\n",
        defined.concat(),
        (LARGEST_SUM * product as f64).sqrt()
    )
}
