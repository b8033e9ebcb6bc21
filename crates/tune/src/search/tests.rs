//! The search, on a model of a device.

use super::*;

struct Model {
    /// The seconds of some values on some work, as the nth measurement.
    seconds: fn(&[usize], Work, usize) -> f64,
    check: fn(&[usize], bool) -> Result<(), Setback>,
    measurements: usize,
    most_measurements: usize,
    stored: Vec<Values>,
}

impl Model {
    fn new(seconds: fn(&[usize], Work, usize) -> f64) -> Self {
        Self {
            seconds,
            check: |_, _| Ok(()),
            measurements: 0,
            most_measurements: usize::MAX,
            stored: Vec::new(),
        }
    }

    /// Two parameters from 1 to 8, built in as 2 and 2.
    fn search_from(&mut self, in_use: [usize; 2]) -> Option<Outcome> {
        search(self, &Space::new(vec![(1..=8).collect(); 2], vec![2, 2], in_use.to_vec(), 4)).unwrap()
    }
}

impl Trials for Model {
    fn other_works(&self) -> usize {
        1
    }

    fn has_invalid_entries(&self) -> bool {
        false
    }

    fn has_time(&self) -> bool {
        true
    }

    fn check(&mut self, values: &Values, everything: bool) -> Result<(), Setback> {
        (self.check)(values, everything)
    }

    fn seconds(&mut self, values: &Values, work: Work) -> Result<f64, Setback> {
        self.measurements += 1;
        let seconds = (self.seconds)(values, work, self.measurements);
        (self.measurements <= self.most_measurements).then_some(seconds).ok_or(Setback::Stopped)
    }

    fn store(&mut self, values: &Values) -> Result<()> {
        self.stored.push(values.clone());
        Ok(())
    }
}

fn bowl(values: &[usize], _: Work, _: usize) -> f64 {
    (1 + values[0].abs_diff(7) + values[1].abs_diff(5)) as f64
}

#[test]
fn it_climbs_past_candidates_that_are_invalid_or_fail() {
    let check = |values: &[usize], everything| match values {
        [3, _] => Err(Setback::Invalid),
        [5, _] => Err(Error::Device("no build".into()).into()),
        [7, 5] if everything => Err(Error::Device("a wrong result".into()).into()),
        _ => Ok(()),
    };
    let mut model = Model { check, ..Model::new(bowl) };
    let outcome = model.search_from([2, 2]).unwrap();
    assert_eq!(outcome.speedup, Some(9.0 / 2.0));
    assert!(outcome.failed > 1 && outcome.tried > outcome.failed);
    assert!(model.stored.iter().all(|values| check(values, true).is_ok()), "{:?}", model.stored);
}

#[test]
fn noise_and_drift_are_not_taken_for_gains() {
    let noisy = |_: &[usize], _, nth: usize| 1.0 + (nth.pow(3) % 101) as f64 / 300.0;
    for seconds in [noisy, |_: &[usize], _, nth: usize| 0.95_f64.powi(nth as i32)] {
        let mut model = Model::new(seconds);
        assert!(model.search_from([2, 2]).unwrap().tried > 10);
        assert!(model.stored.is_empty());
    }
}

#[test]
fn a_gain_is_not_stored_if_users_would_not_see_it_or_other_work_would_pay() {
    let unseen = |values: &[usize], work, _| if work == Work::Forced { bowl(values, work, 0) } else { 1.0 };
    let costly =
        |values: &[usize], work, _| bowl(values, work, 0).powi(if work == Work::Other(0) { -1 } else { 1 });
    for seconds in [unseen, costly] {
        let mut model = Model::new(seconds);
        assert_eq!(model.search_from([2, 2]).unwrap().speedup, None);
        assert!(model.stored.is_empty());
    }
}

#[test]
fn earlier_entries_stay_if_they_are_best_and_go_if_they_are_slower_than_the_default() {
    let mut model = Model::new(bowl);
    assert!(!model.search_from([7, 5]).unwrap().reset && model.stored.is_empty());
    assert!(model.search_from([1, 1]).unwrap().reset);
    assert_eq!((model.stored.first(), model.stored.last()), (Some(&vec![2, 2]), Some(&vec![7, 5])));
}

#[test]
fn earlier_entries_go_if_they_fail_in_any_variant() {
    let check = |values: &[usize], everything| match values {
        [7, 5] if everything => Err(Error::Device("a wrong result".into()).into()),
        _ => Ok(()),
    };
    let mut model = Model { check, ..Model::new(bowl) };
    assert!(model.search_from([7, 5]).unwrap().reset);
    assert!(model.stored[0] == [2, 2] && !model.stored.contains(&vec![7, 5]), "{:?}", model.stored);
}

#[test]
fn stopping_keeps_what_was_confirmed() {
    let mut model = Model { most_measurements: 100, ..Model::new(bowl) };
    assert_eq!(model.search_from([2, 2]).unwrap().speedup, Some(9.0 / 8.0));
    assert_eq!(model.stored, [[3, 2]]);
}
