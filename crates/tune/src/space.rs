//! The candidates for one set of parameters.

/// A value for each parameter of a set.
pub type Values = Vec<usize>;

pub struct Space {
    /// Each parameter's choices, rising.
    choices: Vec<Vec<usize>>,
    pub built_in: Values,
    /// What the tuning file and the built-in values came to beforehand.
    pub in_use: Values,
    /// How far from the best a candidate may be. Changing a parameter counts one, and so does each step that it moves.
    reach: usize,
}

impl Space {
    pub fn new(mut choices: Vec<Vec<usize>>, built_in: Values, in_use: Values, reach: usize) -> Self {
        for (nth, choices) in choices.iter_mut().enumerate() {
            choices.extend([built_in[nth], in_use[nth]]);
            choices.sort_unstable();
            choices.dedup();
        }
        Self { choices, built_in, in_use, reach }
    }

    /// The candidates within reach of `centre`, nearest first.
    pub fn around(&self, centre: &Values) -> Vec<Values> {
        let mut found = vec![(0, Values::new())];
        for (choices, value) in self.choices.iter().zip(centre) {
            let home = choices.partition_point(|choice| choice < value);
            let extended = |(distance, start): &(usize, Values)| -> Vec<_> {
                let cost = |nth: usize| nth.abs_diff(home) + usize::from(nth != home);
                choices
                    .iter()
                    .enumerate()
                    .map(|(nth, &choice)| (distance + cost(nth), [start, &[choice][..]].concat()))
                    .collect()
            };
            found = found.iter().flat_map(extended).filter(|(distance, _)| *distance <= self.reach).collect();
        }
        // Among equals, larger values come first: cautious defaults err on the small side.
        found.sort_by(|one, other| one.0.cmp(&other.0).then_with(|| other.1.cmp(&one.1)));
        found.into_iter().map(|(_, values)| values).collect()
    }
}
